import type { NoteId } from "../api";
import { labelled } from "../crypto/labels";
import { hashOf } from "../crypto/primitives";
import { fromHex, type Hex } from "../support/bytes";
import type { Manifest } from "./manifest";

/** Those of the notes that were deleted while they were private, going by a prune's checkpoint. */
export async function markedAsPrivate(ids: readonly NoteId[], checkpoint: Manifest): Promise<NoteId[]> {
  const marks: ReadonlySet<Hex> = new Set(checkpoint.abandoned);
  const marked: NoteId[] = [];
  for (const id of marks.size > 0 ? ids : []) {
    if (marks.has(await hashOf(labelled("private-deletion", fromHex(id))))) marked.push(id);
  }
  return marked;
}
