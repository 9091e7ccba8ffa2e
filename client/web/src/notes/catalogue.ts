import type { Note, NoteId } from "../core/api";
import { folderOf, inFolder, nameOf, resolved, withSuffix } from "./paths";

export interface Folder {
  readonly path: string;
  /** How many notes and attachments are in it, at any depth. */
  readonly count: number;
}

export interface Listing {
  readonly folders: Folder[];
  readonly notes: Note[];
}

const collator: Intl.Collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

function folded(path: string): string {
  return path.normalize("NFC").toLowerCase();
}

function isHidden(path: string): boolean {
  return path.startsWith(".") || path.includes("/.");
}

/** A tab's copy of the list of notes, without their contents. */
export class Catalogue {
  private readonly notes: Map<NoteId, Note> = new Map();
  /** By folded name. It is made when a link is first followed. */
  private names: Map<string, Note[]> | null = null;

  replace(notes: readonly Note[]): void {
    this.notes.clear();
    this.update(notes, []);
  }

  update(changed: readonly Note[], removed: readonly NoteId[]): void {
    for (const id of removed) this.notes.delete(id);
    for (const note of changed) this.notes.set(note.id, note);
    this.names = null;
  }

  get(id: NoteId): Note | undefined {
    return this.notes.get(id);
  }

  all(): Note[] {
    return [...this.notes.values()];
  }

  /** What is directly in a folder, by name. Like a file manager, it leaves out names that start with a dot. */
  list(folder: string): Listing {
    const prefix = inFolder(folder, "");
    const counts = new Map<string, number>();
    const notes: Note[] = [];
    for (const note of this.notes.values()) {
      if (!note.path.startsWith(prefix) || note.path[prefix.length] === ".") continue;
      const slash = note.path.indexOf("/", prefix.length);
      if (slash < 0 && note.kind !== "folder") {
        notes.push(note);
        continue;
      }
      const path = slash < 0 ? note.path : note.path.slice(0, slash);
      counts.set(path, (counts.get(path) ?? 0) + (note.kind === "folder" ? 0 : 1));
    }
    const folders = [...counts].map(([path, count]) => ({ path, count }));
    const byName = (first: { path: string }, second: { path: string }): number =>
      collator.compare(first.path, second.path);
    return { folders: folders.sort(byName), notes: notes.sort(byName) };
  }

  recent(count: number): Note[] {
    const texts = this.all().filter((note) => note.kind === "text" && !isHidden(note.path));
    return texts.sort((first, second) => second.modified - first.modified).slice(0, count);
  }

  /** The note that a link in the note at `from` means: beside it, else from the top, else the shortest path that ends so. */
  resolve(target: string, from: string): Note | undefined {
    for (const spelling of [target, `${target}.md`]) {
      const candidates = this.named(nameOf(spelling));
      for (const path of [resolved(folderOf(from), spelling), resolved("", spelling)]) {
        if (path === null) continue;
        const matches = candidates.filter((note) => folded(note.path) === folded(path));
        const match = matches.find((note) => note.path === path) ?? matches[0];
        if (match) return match;
      }
      const elsewhere = candidates.filter((note) => folded(note.path).endsWith(folded(`/${spelling}`)));
      elsewhere.sort(
        (first, second) => first.path.length - second.path.length || collator.compare(first.path, second.path),
      );
      if (elsewhere[0]) return elsewhere[0];
    }
    return undefined;
  }

  /** `path`, with a number if a note has it already. */
  freePath(path: string): string {
    const isTaken = (candidate: string): boolean =>
      this.named(nameOf(candidate)).some((note) => folded(note.path) === folded(candidate));
    let free = path;
    for (let number = 2; isTaken(free); number++) free = withSuffix(path, ` ${number}`);
    return free;
  }

  private named(name: string): Note[] {
    this.names ??= Map.groupBy(
      this.all().filter((note) => note.kind !== "folder"),
      (note) => folded(nameOf(note.path)),
    );
    return this.names.get(folded(name)) ?? [];
  }
}
