import type { Base, Failure, Note, NoteContent, Vault, WriteReceipt } from "../core/api";
import { timeInName, withSuffix } from "../notes/paths";
import type { Replacement } from "../wasm/merge";
import { failureOf } from "../worker/protocol";
import { shown, withEdit } from "./line-endings";

export interface SessionPorts {
  readonly vault: Pick<Vault, "read" | "write" | "create" | "conflicts">;
  readonly replacements: (old: string, next: string) => Promise<Replacement[]>;
  /** Changes whenever the vault was opened anew, which makes every base void. */
  readonly generation: () => number;
}

export interface SessionListener {
  /** A writer stays with their text if a sync puts it into a conflict copy. A reader stays with the note. */
  isEditing(): boolean;
  /** While an input method is at work, the text must not change under it. */
  isComposing(): boolean;
  /** Other devices' changes, to make in the shown text at once. */
  onIncoming(replacements: readonly Replacement[]): void;
  /** The text could not be merged, and is in this note now. */
  onMoved(note: Note): void;
  /** The note is no longer text. Nothing of the user's is unsaved. */
  onReplaced(): void;
  onSaveState(): void;
}

/** A save follows this many milliseconds of no typing, and no later than the longest wait. */
const PAUSE: number = 400;
const LONGEST_WAIT: number = 2000;
const RETRY: number = 5000;

/** One open text: saves it as it is typed, and takes in what other devices and tabs write. */
export class Session {
  note: Note;
  /** Why the last save failed. The text is kept, and tried again. */
  failure: Failure | null = null;
  private readonly ports: SessionPorts;
  private readonly listener: SessionListener;
  private current: string;
  /** What `base` stands for. */
  private saved: string;
  private base: Base;
  private generation: number;
  private isBehind: boolean = false;
  private isClosed: boolean = false;
  private deadline: number | null = null;
  private timer: number | undefined;
  private queue: Promise<void> = Promise.resolve();

  constructor(content: NoteContent & { readonly text: string }, ports: SessionPorts, listener: SessionListener) {
    this.note = content.note;
    this.ports = ports;
    this.listener = listener;
    this.current = content.text;
    this.saved = content.text;
    this.base = content.base;
    this.generation = ports.generation();
  }

  /** With line feeds only. */
  get text(): string {
    return shown(this.current);
  }

  /** With the note's own line endings. */
  get exactText(): string {
    return this.current;
  }

  get isDirty(): boolean {
    return this.current !== this.saved;
  }

  /** Call it after every single change. */
  edit(text: string): void {
    this.current = withEdit(this.current, text);
    this.deadline ??= Date.now() + LONGEST_WAIT;
    this.flushIn(Math.min(PAUSE, this.deadline - Date.now()));
    this.listener.onSaveState();
  }

  /** Call it when the vault says that the note has changed. */
  noteChanged(): Promise<void> {
    this.isBehind = true;
    return this.isDirty ? this.queue : this.flush();
  }

  /** Saves now. It never rejects: see `failure`. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.deadline = null;
    this.queue = this.queue.then(() => this.step());
    return this.queue;
  }

  /** Saves for the last time. If the session is still dirty then, the text is nowhere else. */
  close(): Promise<void> {
    this.isClosed = true;
    return this.flush();
  }

  private flushIn(delay: number): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => this.flush(), delay);
  }

  private async step(): Promise<void> {
    try {
      if (this.isDirty) await this.save();
      this.failure = null;
    } catch (error) {
      this.failure = failureOf(error);
      this.flushIn(RETRY);
    }
    // A note that cannot be read was deleted. The text stays, and the next save brings the note back.
    if (this.isBehind && !this.isClosed) await this.catchUp().catch(() => undefined);
    this.listener.onSaveState();
  }

  private async save(): Promise<void> {
    const text = this.current;
    const generation = this.ports.generation();
    const receipt = await (generation === this.generation
      ? this.ports.vault.write(this.base, text)
      : this.rescue(text));
    const hasMoved = receipt.note.id !== this.note.id;
    this.note = receipt.note;
    this.saved = text;
    this.base = receipt.base;
    this.generation = generation;
    if (receipt.outcome !== "saved") this.isBehind = true;
    if (hasMoved) this.listener.onMoved(receipt.note);
  }

  /** With no base to merge from, the text goes beside a note that has changed. */
  private async rescue(text: string): Promise<WriteReceipt> {
    const content = await this.ports.vault.read(this.note.id).catch(() => null);
    if (content?.text === this.saved || content?.text === text) return this.ports.vault.write(content.base, text);
    return this.ports.vault.create(withSuffix(this.note.path, ` (recovered ${timeInName()})`), text);
  }

  private async readLatest(): Promise<NoteContent> {
    const { vault } = this.ports;
    const { id, hash } = this.note;
    const content = await vault.read(id);
    if (content.note.hash === hash || !this.listener.isEditing()) return content;
    const own = (await vault.conflicts()).findLast(({ copy, note }) => note?.id === id && copy.hash === hash);
    return own ? vault.read(own.copy.id) : content;
  }

  private async catchUp(): Promise<void> {
    this.isBehind = false;
    const generation = this.ports.generation();
    const content = await this.readLatest();
    const isSame = content.text === this.saved;
    const replacements = isSame ? [] : await this.ports.replacements(shown(this.saved), shown(content.text ?? ""));
    if (!isSame && (this.isDirty || this.listener.isComposing())) {
      // The next save merges, and this is tried again after it.
      this.isBehind = true;
      return;
    }
    if (content.text === null) return this.listener.onReplaced();
    const hasMoved = content.note.id !== this.note.id && content.note.conflictOf !== null;
    this.note = content.note;
    this.base = content.base;
    this.generation = generation;
    if (hasMoved) this.listener.onMoved(content.note);
    if (isSame) return;
    this.saved = content.text;
    this.current = content.text;
    this.listener.onIncoming(replacements);
  }
}
