import type { Bytes, SearchHit } from "../api";
import type { NoteRecord } from "./note-tree";

export type Match = Omit<SearchHit, "note"> & { readonly record: NoteRecord };

const LINES_IN_HIT: number = 3;
const EXCERPT_LENGTH: number = 200;
const decoder: TextDecoder = new TextDecoder();

/** Finds a literal text, whatever its case. The two spellings of `é` are the same to it. */
export class Search {
  private readonly foldedTexts: WeakMap<Bytes, string> = new WeakMap();

  /** @param textOf Gives the same object for a text each time. */
  constructor(private readonly textOf: (record: NoteRecord) => Bytes | undefined) {}

  /** Matches in paths come first. Otherwise the order is that of the notes. */
  find(notes: readonly NoteRecord[], query: string, limit: number): Match[] {
    const wanted = fold(query);
    if (wanted === "") return [];
    const inPaths = new Set(notes.filter(({ version }) => fold(version.path).includes(wanted)));
    const found = [...inPaths].slice(0, limit);
    for (const record of notes) {
      if (found.length >= limit) break;
      const text = inPaths.has(record) ? undefined : this.textOf(record);
      if (text && this.folded(text).includes(wanted)) found.push(record);
    }
    return found.map((record) => ({ record, matchesPath: inPaths.has(record), lines: this.lines(record, wanted) }));
  }

  private lines(record: NoteRecord, wanted: string): Match["lines"] {
    const text = this.textOf(record);
    if (!text) return [];
    // Folding changes the length of lines, but not their number.
    const originals = decoder.decode(text).split("\n");
    const lines: Match["lines"][number][] = [];
    for (const [place, line] of this.folded(text).split("\n").entries()) {
      const column = line.indexOf(wanted);
      if (column >= 0) lines.push({ line: place + 1, text: excerpt(originals[place] ?? "", column) });
      if (lines.length === LINES_IN_HIT) break;
    }
    return lines;
  }

  private folded(text: Bytes): string {
    const folded = this.foldedTexts.get(text) ?? fold(decoder.decode(text));
    this.foldedTexts.set(text, folded);
    return folded;
  }
}

function fold(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  // Putting a run of marks in order takes quadratic time, and no script has runs of over 30.
  const composed = /\p{M}{31}/u.test(text) ? text : text.normalize("NFC");
  return composed.toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

function excerpt(whole: string, column: number): string {
  const line = whole.endsWith("\r") ? whole.slice(0, -1) : whole;
  if (line.length <= EXCERPT_LENGTH) return line;
  const start = Math.max(0, Math.min(column - Math.floor(EXCERPT_LENGTH / 3), line.length - EXCERPT_LENGTH));
  const end = start + EXCERPT_LENGTH;
  const part = line.slice(start, end).replace(/\p{Surrogate}/gu, "");
  return `${start > 0 ? "…" : ""}${part}${end < line.length ? "…" : ""}`;
}
