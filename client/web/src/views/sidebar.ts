import { addressOf, go } from "../app/routes";
import type { Note } from "../core/api";
import type { Folder } from "../notes/catalogue";
import { folderOf, nameOf } from "../notes/paths";
import { banner, button, emptyState, iconButton, input, rowParts } from "../ui/controls";
import { menu, stepFocus } from "../ui/dialogs";
import { type Child, fill, h } from "../ui/dom";
import { chooseFiles } from "../ui/files";
import { icon } from "../ui/icons";
import { longList, type Shown } from "../ui/long-list";
import { attempt } from "../ui/toast";
import { counted, describeDay, describeSize } from "../ui/words";
import { addFile, deleteFolder, newFolder, newNote, renameFolder } from "./actions";
import type { Context } from "./context";
import { noteRow } from "./note-row";
import { MOST_HITS, searchResults } from "./search-results";
import { syncSummary } from "./sync-summary";

/** A vault with fewer notes than this shows no list of the recent ones. */
const FEW_NOTES: number = 8;

/** The folders, their notes and the search: beside the note on a wide screen, and before it on a narrow one. */
export class Sidebar {
  readonly element: HTMLElement;
  private readonly context: Context;
  private readonly header: HTMLElement = h("header", { class: "bar" });
  private readonly alerts: HTMLElement = h("div", { class: "alerts" });
  private readonly list: HTMLElement = h("div", { class: "scroll list" });
  private readonly status: HTMLElement = h("a", { class: "sync", href: addressOf({ view: "sync" }) });
  private readonly create: HTMLElement = button([icon("plus"), "New note"], () => this.newNote(), "primary");
  private readonly query: HTMLInputElement;
  private folder: string = "";
  private openNote: string | null = null;
  private shown: Shown = { count: 0 };
  private alertsShown: string = "";

  constructor(context: Context, signal: AbortSignal) {
    this.context = context;
    this.query = input("search", {
      type: "search",
      required: false,
      maxlength: "200",
      placeholder: "Search",
      "aria-label": "Search all notes",
      oninput: () => this.showList(),
    });
    const search = h("div", { class: "search", role: "search" }, icon("search"), this.query);
    const footer = h("footer", {}, this.status, this.create);
    this.element = h(
      "nav",
      { class: "sidebar", "aria-label": "Notes" },
      this.header,
      search,
      this.alerts,
      this.list,
      footer,
    );
    this.element.addEventListener("keydown", (event) =>
      stepFocus(event, [this.query, ...this.list.querySelectorAll<HTMLElement>(".row")]),
    );
    context.onNotes(() => this.showList(), signal);
    context.onStatus(() => this.showStatus(), signal);
    this.showHeader();
    this.showStatus();
    this.showList();
  }

  showFolder(folder: string): void {
    if (folder === this.folder) return;
    this.folder = folder;
    this.shown = { count: 0 };
    this.showHeader();
    this.showList();
    this.list.scrollTop = 0;
  }

  markOpen(id: string | null): void {
    this.openNote = id;
    for (const row of this.list.querySelectorAll<HTMLElement>(".row"))
      row.ariaCurrent = row.dataset.key === id ? "page" : null;
  }

  get currentFolder(): string {
    return this.folder;
  }

  focusSearch(): void {
    this.query.focus();
    this.query.select();
  }

  newNote(): void {
    if (this.context.canWrite) newNote(this.context, this.folder);
  }

  private showHeader(): void {
    const up = iconButton("back", "Up one folder", () => go({ view: "folder", path: folderOf(this.folder) }));
    const title = h("h1", { tabindex: "-1", dir: "auto" }, nameOf(this.folder) || "Notes");
    fill(
      this.header,
      this.folder !== "" && up,
      title,
      iconButton("more", "Menu", (anchor) => this.showMenu(anchor)),
    );
  }

  private showMenu(anchor: HTMLElement): void {
    const { context, folder } = this;
    const state = context.connection.state;
    const canChange = context.canWrite && folder !== "";
    menu(anchor, [
      context.canWrite && { icon: "folder", label: "New folder", run: () => newFolder(context, folder) },
      context.canWrite && { icon: "image", label: "Add photos or files", run: () => this.addFiles() },
      canChange && { icon: "edit", label: "Rename the folder", run: () => renameFolder(context, folder) },
      canChange && { icon: "trash", label: "Delete the folder", run: () => deleteFolder(context, folder) },
      { icon: "trash", label: "Trash", run: () => go({ view: "trash" }) },
      { icon: "device", label: "Devices", run: () => go({ view: "devices" }) },
      { icon: "settings", label: "Settings", run: () => go({ view: "settings" }) },
      state.phase === "open" &&
        state.lock !== "none" && { icon: "lock", label: "Lock now", run: () => context.connection.device.lock() },
    ]);
  }

  private async addFiles(): Promise<void> {
    const folder = this.folder;
    for (const file of await chooseFiles("")) await addFile(this.context, folder, file);
  }

  private showStatus(): void {
    const { status, progress } = this.context;
    const summary = syncSummary(status, progress);
    fill(this.status, h("span", { class: `dot ${summary.tone}` }), h("span", {}, summary.text));
    this.create.hidden = !this.context.canWrite;

    const trouble = status.isRevoked
      ? "This browser was revoked, and no longer syncs."
      : summary.tone === "bad" && "Syncing has stopped.";
    // An alert that was made again would be read out again.
    const alerts = `${trouble} ${status.conflicts}`;
    if (alerts === this.alertsShown) return;
    this.alertsShown = alerts;
    fill(
      this.alerts,
      trouble && banner("warning", trouble, h("a", { href: addressOf({ view: "sync" }) }, "Details")),
      status.conflicts > 0 &&
        banner(
          "note",
          counted(status.conflicts, "conflict"),
          h("a", { href: addressOf({ view: "conflicts" }) }, "Review"),
        ),
    );
  }

  private showList(): void {
    const query = this.query.value.trim();
    if (query === "") this.fillList(this.listing());
    else void attempt(() => this.search(query));
  }

  private async search(query: string): Promise<void> {
    const hits = await this.context.vault.search(query, MOST_HITS);
    if (query === this.query.value.trim()) this.fillList(searchResults(hits, query));
  }

  private fillList(children: Child[]): void {
    fill(this.list, ...children);
    this.markOpen(this.openNote);
  }

  private listing(): Child[] {
    const { catalogue, status } = this.context;
    const { folders, notes } = catalogue.list(this.folder);
    if (folders.length + notes.length === 0) {
      return [emptyState("folder", this.folder === "" ? "There are no notes yet." : "This folder is empty.")];
    }
    const all = longList<Folder | Note>([...folders, ...notes], (item) => this.row(item), this.shown);
    if (this.folder !== "" || status.notes < FEW_NOTES) return [all];
    const place = (note: Note): string => [describeDay(note.modified), folderOf(note.path)].filter(Boolean).join(" · ");
    const recent = longList(catalogue.recent(3), (note) => noteRow(note, place(note)));
    return [h("h2", {}, "Recent"), recent, h("h2", {}, "All notes"), all];
  }

  private row(item: Folder | Note): HTMLElement {
    if ("id" in item) return noteRow(item, item.kind === "text" ? describeDay(item.modified) : describeSize(item.size));
    const attributes = {
      class: "row",
      href: addressOf({ view: "folder", path: item.path }),
      "data-key": `/${item.path}`,
    };
    const count = h("small", {}, item.count.toLocaleString("en"));
    return h("a", attributes, ...rowParts("folder", nameOf(item.path), null, count, icon("forward")));
  }
}
