// What one side put into a folder while the other moved that folder follows the folder, as on a Linux device.

import type { NoteId } from "../api";
import { ancestorsOf, compare, moved, parentOf, pathProblem } from "../format/path";
import { sameVersion, type Version } from "../format/version";
import { type Edit, plainEdit } from "./edit";

type Versions = ReadonlyMap<NoteId, Version>;
/** Where each folder has gone. */
type Moves = ReadonlyMap<string, string>;

/**
 * The unsent edits with their paths put right, and a move for each arrival that an unsent move left behind.
 *
 * @param before The log's notes that the edits were made on.
 * @param theirs The log's notes now.
 */
export function followFolders(edits: readonly Edit[], before: Versions, theirs: Versions): readonly Edit[] {
  if (edits.length === 0) return edits;
  const arrivals = [...theirs].filter(([id, version]) => !sameVersion(before.get(id) ?? null, version));
  const hasMove =
    edits.some((edit) => changesFolder(edit.base, edit.version)) ||
    arrivals.some(([id, version]) => changesFolder(before.get(id), version));
  if (arrivals.length === 0 || !hasMove) return edits;

  const ours = new Map(before);
  for (const { id, version } of edits) {
    if (version) ours.set(id, version);
    else ours.delete(id);
  }
  const theirMoves = findMoves(before, theirs);
  const ourMoves = findMoves(before, ours);
  const edited = new Set(edits.map((edit) => edit.id));
  const all = edits.map((edit) => ({
    ...edit,
    version: following(edit.version, edit.base, theirMoves) ?? edit.version,
  }));
  for (const [id, version] of arrivals.sort(([left], [right]) => compare(left, right))) {
    const target = edited.has(id) ? null : following(version, before.get(id), ourMoves);
    if (target) all.push(plainEdit(id, version, target));
  }
  return all;
}

function changesFolder(old: Version | null | undefined, version: Version | null): boolean {
  const folder = old ? parentOf(old.path) : null;
  return folder !== null && version !== null && folder !== parentOf(version.path);
}

function following(version: Version | null, old: Version | null | undefined, moves: Moves): Version | null {
  if (!version || version.path === old?.path) return null;
  for (const folder of foldersOf(version)) {
    const target = moves.get(folder);
    if (target === undefined) continue;
    const path = moved(version.path, folder, target);
    return pathProblem(path) === null ? { ...version, path } : null;
  }
  return null;
}

/** A folder has moved if it is gone, and most of its notes that are left went to one folder that is new. */
function findMoves(before: Versions, after: Versions): Moves {
  const oldFolders = new Set([...before.values()].flatMap(foldersOf));
  const newFolders = new Set([...after.values()].flatMap(foldersOf));
  const tallies = new Map<string, { survivors: number; votes: Map<string, number> }>();
  for (const [id, old] of before) {
    const path = after.get(id)?.path;
    if (path === undefined || path === old.path) continue;
    for (const folder of ancestorsOf(old.path).filter((ancestor) => !newFolders.has(ancestor))) {
      const tally = tallies.get(folder) ?? { survivors: 0, votes: new Map<string, number>() };
      tallies.set(folder, tally);
      tally.survivors++;
      const rest = old.path.slice(folder.length);
      const target = path.slice(0, -rest.length);
      if (target !== "" && path.endsWith(rest)) tally.votes.set(target, (tally.votes.get(target) ?? 0) + 1);
    }
  }
  const moves = new Map<string, string>();
  for (const [folder, { survivors, votes }] of tallies) {
    for (const [target, count] of votes)
      if (count * 2 > survivors && !oldFolders.has(target)) moves.set(folder, target);
  }
  return moves;
}

/** The folders that a note keeps in existence, nearest first. */
function foldersOf({ path, kind }: Version): string[] {
  return kind === "folder" ? [path, ...ancestorsOf(path)] : ancestorsOf(path);
}
