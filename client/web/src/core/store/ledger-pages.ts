// The ledger's notes, in sixteen records by the first digit of their IDs.

import type { NoteId, Storage } from "../api";
import type { LogNote } from "../log/ledger";
import { type Changes, json, requireJson } from "./records";

type Notes = ReadonlyMap<NoteId, LogNote>;
type Page = [NoteId, LogNote][];

const DIGITS: readonly string[] = [..."0123456789abcdef"];

export async function loadLedgerNotes(storage: Storage): Promise<Notes> {
  return new Map((await Promise.all(DIGITS.map((digit) => requireJson<Page>(storage, keyOf(digit))))).flat());
}

/** Writes the pages that differ, or with no `old` all of them. */
export function saveLedgerNotes(old: Notes | null, notes: Notes, changes: Changes): void {
  if (old === notes) return;
  const pages = new Map<string, Page>(old ? [] : DIGITS.map((digit) => [digit, []]));
  for (const [id, note] of notes) if (old?.get(id) !== note) pages.set(id.charAt(0), []);
  for (const id of old?.keys() ?? []) if (!notes.has(id)) pages.set(id.charAt(0), []);
  for (const row of notes) pages.get(row[0].charAt(0))?.push(row);
  for (const [digit, page] of pages) changes.set(keyOf(digit), json(page));
}

function keyOf(digit: string): string {
  return `notes/${digit}`;
}
