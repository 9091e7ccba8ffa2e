import { type NoteId, VaultError } from "../api";
import { canonicalPath, isInside, moved, pathProblem } from "../format/path";
import { type Content, sameContent, type Version } from "../format/version";
import { hex } from "../support/bytes";
import { renamed } from "./conflict-name";
import { type Edit, NO_ANCESTRY, plainEdit } from "./edit";
import type { NoteRecord } from "./note-tree";
import type { Notebook } from "./notebook";
import { type Author, Reconciler } from "./reconciler";

export function requireNote(notebook: Notebook, id: NoteId): NoteRecord {
  const record = notebook.record(id);
  if (!record) throw new VaultError("not_found", "There is no such note. It may have been deleted.");
  return record;
}

/** The user's changes to which notes there are, and where. */
export class Organiser {
  constructor(
    private readonly draft: Notebook,
    private readonly author: Author,
  ) {}

  async create(given: string, kind: "file" | "folder", content: Content): Promise<NoteRecord> {
    const path = this.vacant(given, "file");
    const id = hex(this.author.random(16));
    const version = { path, kind, isPrivate: false, content, modified: this.author.now(), conflictOf: null };
    await this.apply([plainEdit(id, null, version)]);
    return { id, version };
  }

  async rename(id: NoteId, given: string): Promise<NoteRecord> {
    const note = requireNote(this.draft, id);
    if (note.version.kind === "folder") await this.renameFolder(note.version.path, given);
    else await this.move([note], note.version.path, given);
    return requireNote(this.draft, id);
  }

  async renameFolder(given: string, target: string): Promise<void> {
    const source = canonicalPath(given);
    const notes = this.notesInFolder(source);
    if (isInside(canonicalPath(target), source)) {
      throw new VaultError("invalid_input", `The folder ${source} cannot be moved into itself.`);
    }
    await this.move(notes, source, target);
  }

  async delete(id: NoteId): Promise<void> {
    await this.discard([requireNote(this.draft, id)]);
  }

  async deleteFolder(path: string): Promise<void> {
    await this.discard(this.notesInFolder(canonicalPath(path)));
  }

  /** Brings a note back under its ID. It never replaces anything. */
  async undelete({ id, version }: NoteRecord, path: string): Promise<NoteRecord> {
    if (!this.draft.record(id))
      await this.apply([plainEdit(id, null, renamed(version, this.vacant(path, version.kind)))]);
    this.draft.tidyWastebasket(this.author.now());
    return requireNote(this.draft, id);
  }

  /** Settles a conflict. The side that loses stays in history. */
  async resolve(id: NoteId, choice: "note" | "copy" | "both" | Content): Promise<void> {
    const found = this.draft.conflicts().find(({ copy }) => copy.id === id);
    if (!found) throw new VaultError("not_found", "That note is no conflict copy. It may have been settled elsewhere.");
    const { copy, note } = found;
    if (choice === "note") return this.apply([this.replacing(copy, null)]);
    if (choice === "both") return this.apply([this.replacing(copy, { ...copy.version, conflictOf: null })]);
    const keeper = note ?? copy;
    const version = {
      ...keeper.version,
      content: choice === "copy" ? copy.version.content : choice,
      modified: this.author.now(),
      isPrivate: keeper.version.isPrivate || copy.version.isPrivate,
      conflictOf: note?.version.conflictOf ?? null,
    };
    const place = this.draft.ledger.placesOf(version.content.hash)[0];
    if (place && !this.draft.text(version.content)) this.draft.places.set(version.content.hash, place);
    await this.apply([...(note ? [this.replacing(copy, null)] : []), this.replacing(keeper, version)]);
  }

  /** An edit that overwrites a note outright, but first saves to history any text that has not been sent. */
  private replacing(note: NoteRecord, version: Version | null): Edit {
    const { content } = note.version;
    const parents = this.draft.hasUnsentContent(note) && !sameContent(content, version?.content) ? [content] : [];
    return { id: note.id, base: note.version, version, ancestry: { ...NO_ANCESTRY, parents } };
  }

  private async move(notes: readonly NoteRecord[], source: string, given: string): Promise<void> {
    if (canonicalPath(given) === source) return;
    const target = this.vacant(given, "file", source);
    const pathOf = (version: Version): string => valid(moved(version.path, source, target));
    await this.apply(notes.map(({ id, version }) => plainEdit(id, version, renamed(version, pathOf(version)))));
  }

  private async discard(notes: readonly NoteRecord[]): Promise<void> {
    const unsent = notes.filter((note) => this.draft.hasUnsentContent(note));
    await this.apply(notes.map(({ id, version }) => plainEdit(id, version, null)));
    this.draft.tidyWastebasket(this.author.now(), unsent);
  }

  private notesInFolder(folder: string): NoteRecord[] {
    const notes = Array.from(this.draft.tree.versions, ([id, version]) => ({ id, version })).filter(
      ({ version }) => isInside(version.path, folder) || (version.path === folder && version.kind === "folder"),
    );
    if (notes.length === 0) throw new VaultError("not_found", `There is no folder ${folder}.`);
    return notes;
  }

  /** The path, if a note may be put there once the one at `leaving` has gone. */
  private vacant(given: string, kind: Version["kind"], leaving?: string): string {
    const path = valid(canonicalPath(given));
    const obstacle = this.draft.tree.obstacle({ path, kind });
    if (obstacle === null || obstacle === leaving) return path;
    const reason =
      obstacle === path ? `${path} exists already.` : `${obstacle} is a note, so ${path} cannot be inside it.`;
    throw new VaultError("path_taken", `${reason} Choose another name.`);
  }

  private apply(edits: readonly Edit[]): Promise<void> {
    return new Reconciler(this.draft, this.author).reconcile(edits);
  }
}

function valid(path: string): string {
  const problem = pathProblem(path);
  if (problem) throw new VaultError("invalid_input", `'${path.slice(0, 300)}' cannot be a note's path: ${problem}.`);
  return path;
}
