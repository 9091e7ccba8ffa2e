// Turns `name.ext` into `name (conflict DEVICE DATE).ext`, as the Swift `ConflictName` does.

import type { Bytes } from "../api";
import { LIMITS } from "../format/limits";
import { moved, nameOf, pathBytes, pathFromBytes } from "../format/path";
import type { Version } from "../format/version";
import { concat, utf8 } from "../support/bytes";

const OPENING: string = " (conflict ";
const DOT: number = 0x2e;
const DEVICE_LIMIT: number = 48;
const EXTENSION_LIMIT: number = 32;
/** A character as people see it, near enough: one with its marks, and whatever is joined to it. */
const CHARACTER: RegExp = /\r\n|\p{RI}{2}|.(?:\p{M}|\p{Emoji_Modifier}|\u200d\p{Extended_Pictographic}?)*/gsu;

export function conflictTag(device: string, time: number, counter: number): string {
  // Also safe on the file systems of memory cards and Windows shares.
  const safe = device.replace(CHARACTER, (character) =>
    /^[\p{Alphabetic}\p{N}]|^[ ._-]$/u.test(character) ? character : "_",
  );
  // The date on the user's calendar.
  const date = new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  return `${OPENING}${pathFromBytes(shortened(utf8(safe), DEVICE_LIMIT))} ${date}${counter > 1 ? ` ${counter}` : ""})`;
}

/** Renames `obstacle`, which is the version's path or a folder above it. */
export function conflictPath({ path, kind }: Pick<Version, "path" | "kind">, obstacle: string, tag: string): string {
  const name = nameOf(obstacle);
  const renamed = obstacle.slice(0, -name.length) + tagged(name, tag, obstacle === path && kind !== "folder");
  const result = moved(path, obstacle, renamed);
  return pathBytes(result).length <= LIMITS.path ? result : tagged(nameOf(path), tag, kind !== "folder");
}

/** The device that a conflict copy's path names. */
export function deviceIn(path: string): string | null {
  const start = path.lastIndexOf(OPENING);
  return start < 0 ? null : (/^([^)]*) \d{4}-\d\d-\d\d[ )]/.exec(path.slice(start + OPENING.length))?.[1] ?? null);
}

/** Giving a conflict copy a name of its own settles the conflict. */
export function renamed(version: Version, path: string): Version {
  return { ...version, path, conflictOf: path.includes(OPENING) ? version.conflictOf : null };
}

function tagged(name: string, tag: string, keepsExtension: boolean): string {
  const bytes = pathBytes(name);
  const dot = bytes.lastIndexOf(DOT);
  const cut = keepsExtension && dot > 0 && bytes.length - dot <= EXTENSION_LIMIT ? dot : bytes.length;
  const ending = concat([utf8(tag), bytes.subarray(cut)]);
  return pathFromBytes(concat([shortened(bytes.subarray(0, cut), LIMITS.name - ending.length), ending]));
}

/** Cuts between characters, where the bytes are UTF-8. */
function shortened(bytes: Bytes, limit: number): Bytes {
  if (bytes.length <= limit) return bytes;
  const end = [limit, limit - 1, limit - 2, limit - 3].find((place) => ((bytes[place] ?? 0) & 0xc0) !== 0x80);
  return bytes.subarray(0, end ?? limit);
}
