import type { Connection } from "../app/connection";
import { currentRoute, go, type Route } from "../app/routes";
import { banner, button, emptyState } from "../ui/controls";
import { closeDialogs } from "../ui/dialogs";
import { fill, h } from "../ui/dom";
import { conflictsView, conflictView } from "../views/conflicts";
import { Context } from "../views/context";
import { DevicesView } from "../views/devices";
import { historyView } from "../views/history";
import { NoteView } from "../views/note-view";
import { page, TOP } from "../views/page";
import { settingsView } from "../views/settings";
import { Sidebar } from "../views/sidebar";
import { syncView } from "../views/sync";
import { trashView } from "../views/trash";
import { failureOf } from "../worker/protocol";

/** The sidebar, and the view that the address names. */
class Workspace {
  private readonly element: HTMLElement;
  private readonly context: Context;
  private readonly sidebar: Sidebar;
  private readonly main: HTMLElement = h("main");
  private life: AbortController = new AbortController();

  constructor(element: HTMLElement, context: Context, signal: AbortSignal) {
    this.element = element;
    this.context = context;
    this.sidebar = new Sidebar(context, signal);
    fill(element, this.sidebar.element, this.main);
    addEventListener("hashchange", () => this.show(currentRoute()), { signal });
    addEventListener("keydown", (event) => this.press(event), { signal });
    addEventListener("online", () => this.syncSoon(), { signal });
    document.addEventListener("visibilitychange", () => this.syncSoon(), { signal });
    signal.addEventListener("abort", () => this.life.abort());
    this.show(currentRoute());
  }

  /** Cuts short the wait after a failure. If this fails too, the status says so. */
  private syncSoon(): void {
    this.context.vault.startLive().catch(() => undefined);
  }

  private press(event: KeyboardEvent): void {
    if (document.querySelector("dialog[open]")) return;
    if ((event.ctrlKey || event.metaKey) && event.key === "k") {
      if (this.sidebar.element.offsetParent === null) go({ view: "folder", path: this.sidebar.currentFolder });
      this.sidebar.focusSearch();
    } else if (event.altKey && !event.ctrlKey && event.key === "n") {
      this.sidebar.newNote();
    } else {
      return;
    }
    event.preventDefault();
  }

  private show(route: Route): void {
    this.life.abort();
    this.life = new AbortController();
    closeDialogs();
    this.element.dataset.pane = route.view === "folder" ? "list" : "main";
    if (route.view === "folder") this.sidebar.showFolder(route.path);
    this.sidebar.markOpen("id" in route ? route.id : null);
    fill(this.main, this.view(route, this.life.signal));
    // The focus stays in a list that is still shown, so that the arrow keys go on working.
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && focused.matches(".list .row") && focused.offsetParent !== null) return;
    (route.view === "folder" ? this.sidebar.element : this.main).querySelector("h1")?.focus();
  }

  private view(route: Route, signal: AbortSignal): HTMLElement {
    const { context } = this;
    switch (route.view) {
      case "folder":
        return emptyState(
          "note",
          "Choose a note.",
          h("small", {}, "Ctrl+K searches, Alt+N makes a note, and Ctrl+E edits it."),
        );
      case "trash":
        return trashView(context, signal);
      case "conflicts":
        return conflictsView(context, signal);
      case "conflict":
        return conflictView(context, route.id, signal);
      case "devices":
        return new DevicesView(context, signal).element;
      case "settings":
        return settingsView(context);
      case "sync":
        return syncView(context, signal);
    }
    const note = context.catalogue.get(route.id);
    if (note === undefined)
      return page("No such note", TOP, emptyState("note", "This note was deleted, or is in another vault."));
    if (route.view !== "note") return historyView(context, note, signal);
    return new NoteView(context, note, route, () => ({ view: "folder", path: this.sidebar.currentFolder }), signal)
      .element;
  }
}

export function workspaceScreen(connection: Connection, signal: AbortSignal): HTMLElement {
  const element = h("div", { class: "workspace" });
  Context.load(connection, signal).then(
    (context) => signal.aborted || new Workspace(element, context, signal),
    (error: unknown) =>
      fill(
        element,
        banner(
          "warning",
          failureOf(error).message,
          button("Reload", () => location.reload()),
        ),
      ),
  );
  return element;
}
