import type { NoteId } from "../api";
import { labelled } from "../crypto/labels";
import { hashOf } from "../crypto/primitives";
import type { Manifest } from "../format/manifest";
import { ancestorsOf, isInside, pathBytes } from "../format/path";
import type { Version } from "../format/version";
import { fromHex, type Hex } from "../support/bytes";

/** The notes and folders that one pass of the log saw deleted while they were private. */
export class PrivateDeletions {
  private readonly notes: Set<NoteId> = new Set();
  private readonly folders: Set<string> = new Set();

  /** Takes a note that has been deleted, as it last was. */
  add(id: NoteId, last: Version): void {
    if (!last.isPrivate) return;
    if (last.kind === "folder") this.folders.add(last.path);
    else this.notes.add(id);
  }

  /** Takes the notes that a prune's checkpoint lacks, as this device last saw them. */
  async addPruned(gone: readonly (readonly [NoteId, Version])[], checkpoint: Manifest): Promise<void> {
    const marks: ReadonlySet<Hex> = new Set(checkpoint.abandoned);
    if (marks.size === 0) return;
    for (const [id] of gone) {
      if (marks.has(await hashOf(labelled("private-deletion", fromHex(id))))) this.notes.add(id);
    }
    for (const path of new Set(gone.flatMap(([, { path }]) => [path, ...ancestorsOf(path)]))) {
      if (marks.has(await hashOf(labelled("private-folder", pathBytes(path))))) this.folders.add(path);
    }
  }

  /** Forgets the folders that are in use at the end of the pass. */
  settle(paths: () => readonly string[]): void {
    const used = this.folders.size > 0 ? paths() : [];
    for (const folder of this.folders) {
      if (used.some((path) => path === folder || isInside(path, folder))) this.folders.delete(folder);
    }
  }

  /** Whether an edit that knew nothing of the deletions would bring something back for all to read. */
  wouldExpose(id: NoteId, base: Version | null, version: Version): boolean {
    if (this.notes.has(id) && base?.isPrivate === false) return true;
    return ancestorsOf(version.path).some((folder) => this.folders.has(folder));
  }
}
