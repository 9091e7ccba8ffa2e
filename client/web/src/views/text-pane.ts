import type { Note, NoteContent } from "../core/api";
import { Session } from "../editing/session";
import { addressOf } from "../markdown/targets";
import { folderOf, inFolder, nameOf, timeInName, withSuffix } from "../notes/paths";
import { h } from "../ui/dom";
import { attempt } from "../ui/toast";
import type { Replacement } from "../wasm/merge";
import { addFile } from "./actions";
import type { Context } from "./context";
import { Reader } from "./reader";
import { UnsavedText } from "./unsaved-text";

export interface TextPaneListener {
  onSaveState(): void;
  onMoved(note: Note): void;
  onReplaced(): void;
}

const ATTACHMENTS: string = "attachments";

/** Browsers call pasted pictures and new photos `image`. Two devices that were offline would both take that name. */
function named(file: File): File {
  return /^image\.\w+$/i.test(file.name) ? new File([file], withSuffix(file.name, ` ${timeInName()}`)) : file;
}

/** One text, either to read or to edit. */
export class TextPane {
  readonly element: HTMLElement;
  readonly session: Session;
  readonly reader: Reader;
  isEditing: boolean = false;
  private readonly context: Context;
  private readonly field: HTMLTextAreaElement;
  private isComposing: boolean = false;

  constructor(
    context: Context,
    content: NoteContent & { text: string },
    listener: TextPaneListener,
    signal: AbortSignal,
  ) {
    const { connection } = context;
    this.context = context;
    this.session = new Session(
      content,
      { vault: context.vault, replacements: connection.wasm.replacements, generation: () => connection.generation },
      {
        ...listener,
        isEditing: () => this.isEditing,
        isComposing: () => this.isComposing,
        onIncoming: (replacements) => this.takeIn(replacements),
      },
    );
    this.reader = new Reader(context, (text) => this.replaceText(text), signal);
    this.field = h("textarea", {
      class: "editor",
      dir: "auto",
      autocomplete: "off",
      "aria-label": "The note’s text",
      placeholder: "Write here…",
      oninput: () => this.takeTyping(),
      onblur: () => this.session.flush(),
      oncompositionstart: () => this.setComposing(true),
      oncompositionend: () => this.setComposing(false),
      onpaste: (event) => this.paste(event as ClipboardEvent),
    });
    this.element = h("div", { class: "pane" }, this.reader.element, this.field);
    this.setEditing(false);
    this.guard(signal);
  }

  /** Keeps roughly the same part of the text in view. */
  setEditing(isEditing: boolean): void {
    const [from, to] = isEditing ? [this.reader.element, this.field] : [this.field, this.reader.element];
    const range = from.scrollHeight - from.clientHeight;
    const share = range > 0 ? from.scrollTop / range : 1;
    this.isEditing = isEditing;
    from.hidden = true;
    to.hidden = false;
    if (isEditing) this.startTyping(share);
    else this.redraw();
    to.scrollTop = (isEditing || range > 0 ? share : 0) * (to.scrollHeight - to.clientHeight);
  }

  redraw(): void {
    if (!this.isEditing) this.reader.show(this.session.text, this.session.note.path);
  }

  /** Stores the pictures beside the note, and shows them at the cursor, or at the end if the note is being read. */
  async addPictures(files: readonly File[]): Promise<void> {
    for (const file of files) {
      const picture = await addFile(this.context, inFolder(folderOf(this.session.note.path), ATTACHMENTS), named(file));
      const text = this.session.text;
      const place = this.isEditing ? this.field.selectionEnd : text.length;
      const gap = place === 0 || text[place - 1] === "\n" ? "" : "\n";
      const line = `${gap}![](${addressOf(inFolder(ATTACHMENTS, nameOf(picture.path)))})\n`;
      if (this.isEditing) this.field.setRangeText(line, place, place, "end");
      this.replaceText(text.slice(0, place) + line + text.slice(place));
    }
  }

  /** Puts the cursor at the end of the line that lies at this share of the text. */
  private startTyping(share: number): void {
    const text = this.session.text;
    const end = text.indexOf("\n", Math.round(share * text.length));
    const place = end < 0 ? text.length : end;
    if (this.field.value !== text) this.field.value = text;
    this.field.setSelectionRange(place, place);
    this.field.focus();
  }

  private replaceText(text: string): void {
    this.session.edit(text);
    void this.session.flush();
    this.redraw();
  }

  private takeTyping(): void {
    // A pasted NUL would make the note a binary file, which could be neither edited nor merged.
    for (const { index } of this.field.value.matchAll(/\0/g)) this.field.setRangeText("\ufffd", index, index + 1);
    this.session.edit(this.field.value);
  }

  private get selectedText(): string {
    return this.field.value.slice(this.field.selectionStart, this.field.selectionEnd);
  }

  private takeIn(replacements: readonly Replacement[]): void {
    if (this.isEditing) {
      const selected = this.selectedText;
      for (const { text, start, end } of replacements.toReversed())
        this.field.setRangeText(text, start, end, "preserve");
      // A pasted byte order mark is in the field and not in the text, which shifts every position.
      if (this.field.value !== this.session.text) this.field.value = this.session.text;
      // A field selects what replaces the text at its cursor, and the next key would delete that.
      if (this.selectedText !== selected) this.field.selectionStart = this.field.selectionEnd;
    }
    this.redraw();
  }

  private setComposing(isComposing: boolean): void {
    this.isComposing = isComposing;
    if (!isComposing) this.takeTyping();
  }

  private paste(event: ClipboardEvent): void {
    const files = [...(event.clipboardData?.files ?? [])];
    if (files.length === 0 || event.clipboardData?.types.includes("text/plain")) return;
    event.preventDefault();
    void attempt(() => this.addPictures(files));
  }

  /** Saves before the text can be lost: when the tab is hidden or closed, and when the view is left. */
  private guard(signal: AbortSignal): void {
    const beforeUnload = (event: Event): void => {
      if (this.session.isDirty) event.preventDefault();
      void this.session.flush();
    };
    addEventListener("beforeunload", beforeUnload, { signal });
    document.addEventListener("visibilitychange", () => this.session.flush(), { signal });
    signal.addEventListener("abort", async () => {
      await this.session.close();
      if (this.session.isDirty) new UnsavedText(this.session, this.context.connection);
    });
  }
}
