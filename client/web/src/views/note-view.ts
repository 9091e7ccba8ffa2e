import { addressOf, go, type Route } from "../app/routes";
import type { Note } from "../core/api";
import { folderOf, isMarkdown, nameOf, titleOf } from "../notes/paths";
import { banner, button, iconButton } from "../ui/controls";
import { menu } from "../ui/dialogs";
import { fill, h } from "../ui/dom";
import { chooseFiles, download } from "../ui/files";
import { icon } from "../ui/icons";
import { isMedia } from "../ui/media";
import { attempt, toast } from "../ui/toast";
import { failureOf } from "../worker/protocol";
import { deleteNote, renameNote } from "./actions";
import type { Context } from "./context";
import { downloadNote, filePane } from "./file-pane";
import { backButton } from "./page";
import { TextPane } from "./text-pane";

/** One note or attachment, under a bar with its name and what can be done to it. */
export class NoteView {
  readonly element: HTMLElement;
  private readonly context: Context;
  private readonly title: HTMLElement = h("h1", { tabindex: "-1", dir: "auto" });
  private readonly detail: HTMLElement = h("small");
  private readonly tools: HTMLElement = h("div", { class: "tools" });
  private readonly alerts: HTMLElement = h("div", { class: "alerts column" });
  private readonly body: HTMLElement = h("div", { class: "pane" });
  private note: Note;
  private text: TextPane | null = null;
  private isStandIn: boolean = false;
  private alertsShown: string = "";

  constructor(context: Context, note: Note, route: Route & { view: "note" }, back: () => Route, signal: AbortSignal) {
    this.context = context;
    this.note = note;
    const header = h(
      "header",
      { class: "bar" },
      backButton(back),
      h("div", { class: "texts" }, this.title, this.detail),
      this.tools,
    );
    this.element = h("section", { class: "view" }, header, this.alerts, this.body);
    context.onNotes((hasChanged) => this.follow(hasChanged(this.note.id)), signal);
    context.onStatus(() => this.showState(), signal);
    document.addEventListener("keydown", (event) => this.press(event), { signal });
    this.showState();
    this.load(route, signal).catch((error: unknown) => {
      fill(this.body, h("div", { class: "column" }, banner("warning", failureOf(error).message)));
    });
  }

  private async load(route: Route & { view: "note" }, signal: AbortSignal): Promise<void> {
    const content =
      this.note.kind === "text" && !isMedia(this.note.path) ? await this.context.vault.read(this.note.id) : null;
    if (signal.aborted) return;
    if (content === null || content.text === null) return fill(this.body, filePane(this.context, this.note, signal));
    const listener = {
      onSaveState: () => this.showState(),
      onMoved: (note: Note) => signal.aborted || this.move(note),
      onReplaced: () => this.reopen(),
    };
    this.isStandIn = content.isStandIn;
    this.text = new TextPane(this.context, { ...content, text: content.text }, listener, signal);
    fill(this.body, this.text.element);
    if (route.isEditing) this.text.setEditing(true);
    if (route.heading) this.text.reader.scrollTo(route.heading);
    this.showTools();
    this.follow(content.note.hash !== this.context.catalogue.get(this.note.id)?.hash);
  }

  private follow(hasChanged: boolean): void {
    const old = this.note;
    this.note = this.context.catalogue.get(old.id) ?? old;
    this.showState();
    if (this.note.hash !== old.hash) this.isStandIn = false;
    if (this.text === null && this.note.hash !== old.hash) this.reopen();
    if (this.text?.reader.isOutdated) this.text.redraw();
    if (hasChanged) void this.text?.session.noteChanged();
  }

  private reopen(): void {
    go({ view: "note", id: this.note.id }, "replace");
  }

  /** The text stays in its field, so that typing goes on in the copy. */
  private move(note: Note): void {
    this.note = note;
    history.replaceState(null, "", addressOf({ view: "note", id: note.id }));
    toast("This note was changed elsewhere too. Your text is safe in a copy, which you are now in.");
  }

  private press(event: KeyboardEvent): void {
    const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
    if (this.text === null || document.querySelector("dialog[open]") || event.isComposing) return;
    if (isCommand && event.key === "s") void this.text.session.flush();
    else if (isCommand && event.key === "e" && this.context.canWrite) this.setEditing(!this.text.isEditing);
    else if (event.key === "Escape" && this.text.isEditing) this.setEditing(false);
    else return;
    event.preventDefault();
  }

  private setEditing(isEditing: boolean): void {
    this.text?.setEditing(isEditing);
    this.showTools();
    if (!isEditing) this.tools.querySelector<HTMLElement>("[data-key=mode]")?.focus();
  }

  private showTools(): void {
    const text = this.context.canWrite ? this.text : null;
    const mode = text?.isEditing
      ? button([icon("check"), "Done"], () => this.setEditing(false), "primary")
      : button([icon("edit"), "Edit"], () => this.setEditing(true));
    mode.dataset.key = "mode";
    const addPhoto = (): void => void attempt(async () => text?.addPictures(await chooseFiles("image/*")));
    fill(
      this.tools,
      text && isMarkdown(this.note.path) && iconButton("image", "Add a photo", addPhoto),
      text && mode,
      iconButton("more", "More", (anchor) => this.showMenu(anchor)),
    );
  }

  private showMenu(anchor: HTMLElement): void {
    const { context } = this;
    const saved = (action: (context: Context, note: Note) => unknown) => async (): Promise<unknown> => {
      await this.text?.session.flush();
      return action(context, this.note);
    };
    menu(anchor, [
      context.canWrite && { icon: "edit", label: "Rename or move", run: saved(renameNote) },
      { icon: "clock", label: "History", run: () => go({ view: "history", id: this.note.id }) },
      { icon: "download", label: "Download", run: saved(downloadNote) },
      context.canWrite && { icon: "trash", label: "Delete", run: saved(deleteNote) },
    ]);
  }

  private showState(): void {
    const session = this.text?.session;
    const failure = session?.failure;
    const isGone = this.context.catalogue.get(this.note.id) === undefined;
    let state = this.note.isUnsent ? "Saved here, not sent yet" : "Saved";
    if (session?.isDirty) state = failure ? "Not saved" : "Saving…";
    else if (isGone) state = "Deleted";
    this.title.textContent = titleOf(this.note.path);
    this.detail.textContent = [state, folderOf(this.note.path)].filter(Boolean).join(" · ");

    // An alert that was made again would be read out again.
    const alerts = [failure?.message, isGone, this.isStandIn, this.note.conflictOf, this.context.canWrite].join();
    if (alerts === this.alertsShown) return;
    this.alertsShown = alerts;
    this.showTools();
    const keep = button("Download", () => download(nameOf(this.note.path), session?.exactText ?? ""));
    const compare = h("a", { href: addressOf({ view: "conflict", id: this.note.id }) }, "Compare");
    fill(
      this.alerts,
      failure && banner("warning", `Your latest typing is not saved. ${failure.message} Notewrap keeps trying.`, keep),
      isGone && banner("note", session ? "This note was deleted. An edit brings it back." : "This file was deleted."),
      this.isStandIn && banner("warning", "The latest version is damaged. This is the last good one."),
      this.note.conflictOf !== null && banner("note", "This is a conflict copy.", compare),
    );
  }
}
