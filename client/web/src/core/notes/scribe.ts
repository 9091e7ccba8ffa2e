import { type Base, type NoteId, VaultError, type WriteReceipt } from "../api";
import { type Content, sameContent, type Version } from "../format/version";
import { plainEdit } from "./edit";
import type { NoteRecord } from "./note-tree";
import type { Notebook } from "./notebook";
import { type Author, Reconciler } from "./reconciler";

/** What a writer last saw of a note. */
export interface Seen extends NoteRecord {
  /** What the note held after the writer's last write, if that was merged. */
  readonly merged?: Content;
}

export interface Receipt {
  readonly outcome: WriteReceipt["outcome"];
  readonly holder: NoteRecord;
  readonly seen: Seen;
}

export function encodeBase(seen: Seen): Base {
  return JSON.stringify(seen);
}

export function decodeBase(base: Base): Seen {
  try {
    const seen: Seen = JSON.parse(base);
    if (/^[0-9a-f]{32}$/.test(seen.id) && seen.version.content.size >= 0) return seen;
  } catch {
    // It is refused below, like any other that is no base.
  }
  throw new VaultError("invalid_input", "That is no base. Keep your text, read the note again, and write on its base.");
}

/** Carries out an editor's writes from the bases that it holds, wherever their notes have gone. */
export class Scribe {
  constructor(
    private readonly draft: Notebook,
    private readonly author: Author,
  ) {}

  /** Writes to the note that was seen, and brings it back if it was deleted. */
  async write(given: Seen, content: Content): Promise<Receipt> {
    const named = this.returning(given);
    const namedId = this.draft.record(named.id)?.id ?? named.id;
    const seen = this.following(named);
    const current = this.draft.record(seen.id);
    const id = current?.id ?? seen.id;
    // The writer changes nothing but the text.
    const start = current ? { ...current.version, content: seen.version.content } : seen.version;
    const version = { ...start, content, modified: this.author.now() };
    const reconciler = new Reconciler(this.draft, this.author);
    const isUnchangedAndGone = !current && sameContent(start.content, content);
    await reconciler.reconcile([plainEdit(id, isUnchangedAndGone ? null : start, version)]);
    return this.receipt(namedId, content, reconciler.copies.at(-1) ?? this.draft.record(id) ?? { id, version });
  }

  /** @param id The note that the writer meant. */
  private receipt(id: NoteId, content: Content, written: NoteRecord): Receipt {
    // If there was a copy with these very bytes already, no other has been made.
    const seen = this.following({ id: written.id, version: { ...written.version, content } });
    const holder = this.draft.record(seen.id) ?? written;
    if (holder.id !== id && holder.version.conflictOf) return { outcome: "conflict", holder, seen };
    if (sameContent(holder.version.content, content)) return { outcome: "saved", holder, seen };
    return { outcome: "merged", holder, seen: { ...seen, merged: holder.version.content } };
  }

  /** If a sync has put the writer's text into a conflict copy, the base moves there with it. */
  private following(seen: Seen): Seen {
    const hasOwnText = ({ content }: Version): boolean =>
      sameContent(content, seen.version.content) || sameContent(content, seen.merged);
    const current = this.draft.record(seen.id);
    if (!current || hasOwnText(current.version)) return seen;
    const found = this.draft
      .conflicts()
      .filter(({ copy, note }) => note?.id === current.id && hasOwnText(copy.version));
    const copy = found.at(-1)?.copy;
    return copy ? moving(seen, copy) : seen;
  }

  /** If the base is of a conflict copy that has been settled, it moves to the note. */
  private returning(seen: Seen): Seen {
    const { conflictOf } = seen.version;
    const note = conflictOf && !this.draft.record(seen.id) ? this.draft.record(conflictOf) : null;
    return note && note.version.kind !== "folder" ? moving(seen, note) : seen;
  }
}

function moving(seen: Seen, note: NoteRecord): Seen {
  return { ...seen, id: note.id, version: { ...note.version, content: seen.version.content } };
}
