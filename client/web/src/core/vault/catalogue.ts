import type { Conflict, Note, NoteId, SearchHit } from "../api";
import { compare } from "../format/path";
import { type Content, sameContent, sameVersion } from "../format/version";
import { deviceIn } from "../notes/conflict-name";
import type { NoteRecord } from "../notes/note-tree";
import type { Notebook } from "../notes/notebook";
import { Search } from "../notes/search";
import type { NoteStore } from "../store/note-store";

/** Describes the notes of the last commit to an interface. */
export class Catalogue {
  private readonly sortedNotes: WeakMap<Notebook, readonly NoteRecord[]> = new WeakMap();
  private readonly searcher: Search;

  constructor(private readonly store: NoteStore) {
    this.searcher = new Search((record) => {
      const content = this.shownContent(record);
      return content && !this.isBinary(record) ? store.text(content) : undefined;
    });
  }

  list(): Note[] {
    return this.sorted().map((record) => this.describe(record));
  }

  search(query: string, limit: number): SearchHit[] {
    const files = this.sorted().filter((record) => record.version.kind !== "folder");
    return this.searcher
      .find(files, query, limit)
      .map(({ record, ...match }) => ({ ...match, note: this.describe(record) }));
  }

  conflicts(): Conflict[] {
    return this.store.notebook.conflicts().map(({ copy, note }) => ({
      copy: this.describe(copy),
      note: note && this.describe(note),
      deviceName: deviceIn(copy.version.path),
    }));
  }

  describe(record: NoteRecord): Note {
    const { id, version } = record;
    const shown = this.shownContent(record);
    const isText = !shown || (this.store.text(shown) !== undefined && !this.isBinary(record));
    return {
      id,
      path: version.path,
      kind: version.kind === "folder" ? "folder" : isText ? "text" : "attachment",
      size: version.content.size,
      modified: version.modified,
      hash: version.content.hash,
      conflictOf: version.conflictOf,
      isUnsent: this.store.notebook.outbox.has(id),
    };
  }

  /** What a commit did. */
  changesSince(old: Notebook): { changed: Note[]; removed: NoteId[] } {
    const { tree, outbox } = this.store.notebook;
    const changed: Note[] = [];
    for (const [id, version] of tree.versions) {
      const isSame = sameVersion(old.tree.get(id), version) && old.outbox.has(id) === outbox.has(id);
      if (!isSame) changed.push(this.describe({ id, version }));
    }
    return { changed, removed: [...old.tree.versions.keys()].filter((id) => !tree.get(id)) };
  }

  /** The note's content; for a damaged one its stand-in, or null. */
  shownContent({ id, version }: NoteRecord): Content | null {
    const note = this.store.notebook.ledger.notes.get(id);
    const isDamaged = note?.damage && sameContent(note.version.content, version.content);
    return isDamaged && !this.store.text(version.content) ? (note.damage?.standIn?.content ?? null) : version.content;
  }

  private isBinary({ id, version }: NoteRecord): boolean {
    const note = this.store.notebook.ledger.notes.get(id);
    return note?.isBinary === true && sameContent(note.version.content, version.content);
  }

  private sorted(): readonly NoteRecord[] {
    const { notebook } = this.store;
    const notes =
      this.sortedNotes.get(notebook) ??
      Array.from(notebook.tree.versions, ([id, version]) => ({ id, version })).sort((left, right) =>
        compare(left.version.path, right.version.path),
      );
    this.sortedNotes.set(notebook, notes);
    return notes;
  }
}
