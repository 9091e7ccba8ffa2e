import type { NoteId } from "../api";
import { parentOf } from "../format/path";
import type { Version } from "../format/version";
import { FormatError } from "../support/errors";

export interface NoteRecord {
  readonly id: NoteId;
  readonly version: Version;
}

/** Notes by their IDs and paths, no two of which are in each other's way. */
export class NoteTree {
  private constructor(
    private readonly byId: Map<NoteId, Version>,
    private readonly byPath: Map<string, NoteId>,
    /** How many notes and folders are directly inside each folder that has any. */
    private readonly counts: Map<string, number>,
  ) {}

  static of(versions: Iterable<readonly [NoteId, Version]>): NoteTree {
    const tree = new NoteTree(new Map(), new Map(), new Map());
    for (const [id, version] of versions) tree.insert(id, version);
    return tree;
  }

  get versions(): ReadonlyMap<NoteId, Version> {
    return this.byId;
  }

  copy(): NoteTree {
    return new NoteTree(new Map(this.byId), new Map(this.byPath), new Map(this.counts));
  }

  get(id: NoteId): Version | null {
    return this.byId.get(id) ?? null;
  }

  at(path: string): NoteRecord | null {
    const id = this.byPath.get(path);
    const version = id === undefined ? null : this.get(id);
    return id !== undefined && version ? { id, version } : null;
  }

  /** The path itself, or the folder above it, that something else has taken. */
  obstacle({ path, kind }: Pick<Version, "path" | "kind">): string | null {
    if (this.byPath.has(path) || (kind !== "folder" && this.counts.has(path))) return path;
    for (let folder = parentOf(path); folder !== null && !this.counts.has(folder); folder = parentOf(folder)) {
      if ((this.at(folder)?.version.kind ?? "folder") !== "folder") return folder;
    }
    return null;
  }

  /** The note must not be in already, and nothing may be in its way. */
  insert(id: NoteId, version: Version): void {
    this.byId.set(id, version);
    this.byPath.set(version.path, id);
    this.count(version.path, 1);
  }

  remove(id: NoteId): Version | null {
    const version = this.get(id);
    if (!version) return null;
    this.byId.delete(id);
    this.byPath.delete(version.path);
    this.count(version.path, -1);
    return version;
  }

  /** Makes all of an entry's changes or none. */
  make(changes: readonly { readonly id: NoteId; readonly version: Version | null }[]): void {
    const before = changes.map(({ id }) => ({ id, version: this.remove(id) }));
    for (const { id, version } of changes) {
      if (!version) continue;
      if (this.obstacle(version) !== null) {
        for (const change of changes) this.remove(change.id);
        for (const old of before) if (old.version) this.insert(old.id, old.version);
        throw new FormatError("it puts two notes at one path");
      }
      this.insert(id, version);
    }
  }

  private count(path: string, step: 1 | -1): void {
    for (let folder = parentOf(path); folder !== null; folder = parentOf(folder)) {
      const before = this.counts.get(folder) ?? 0;
      if (before + step > 0) this.counts.set(folder, before + step);
      else this.counts.delete(folder);
      if (before > 0 && before + step > 0) return;
    }
  }
}
