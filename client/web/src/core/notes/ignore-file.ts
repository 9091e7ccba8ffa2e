// The note that holds the ignore rules. It never gets a conflict copy, since rules in a copy would keep nothing back.

import type { Bytes } from "../api";
import { pathBytes, pathFromBytes } from "../format/path";
import { hasUtf16Mark } from "../format/version";

export const IGNORE_PATH: string = ".notewrapignore";
export const IGNORE_SIZE_LIMIT: number = 1 << 20;

/** Has every line that either side added, and none that either removed, as the Swift `IgnoreFile.merge` does. */
export function mergeIgnoreRules(base: Bytes, earlier: Bytes, later: Bytes): Bytes {
  const earlierText = decoded(earlier);
  const laterText = decoded(later);
  if (earlierText === null) return later;
  if (laterText === null) return earlier;
  const old = new Set(linesOf(decoded(base) ?? ""));
  const laterLines = linesOf(laterText);
  const stillThere = new Set(laterLines);
  const shared = new Set(linesOf(earlierText));

  // The order of rules matters, so an added line stays ahead of the next one that both sides have.
  const ahead = new Map<string, string[]>();
  let run: string[] = [];
  for (const line of laterLines) {
    if (shared.delete(line)) {
      ahead.set(line, run);
      run = [];
    } else if (!old.has(line) && !ahead.has(line)) {
      run.push(line);
    }
  }
  const rows = earlierText.split(/\r\n|\r|\n/);
  if (rows.at(-1) === "") rows.pop();
  const kept = rows
    .filter((row) => !old.has(row) || stillThere.has(row))
    .flatMap((row) => {
      const before = ahead.get(row) ?? [];
      ahead.delete(row);
      return [...before, row];
    });
  const ending = earlierText.includes("\r") ? "\r\n" : "\n";
  return pathBytes([...kept, ...run].map((row) => row + ending).join(""));
}

function linesOf(text: string): string[] {
  return text.split(/[\r\n]/).filter((line) => line !== "");
}

/** Without a byte order mark. Null if it is damaged UTF-16, or has a NUL. */
function decoded(file: Bytes): string | null {
  try {
    const text = hasUtf16Mark(file)
      ? new TextDecoder(file[0] === 0xff ? "utf-16le" : "utf-16be", { fatal: true }).decode(file)
      : pathFromBytes(file).replace(/^\ufeff/, "");
    return text.includes("\0") ? null : text;
  } catch (error) {
    if (error instanceof TypeError) return null;
    throw error;
  }
}
