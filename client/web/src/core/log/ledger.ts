import type { NoteId } from "../api";
import type { PruneMark } from "../format/chain";
import type { Piece, Stored } from "../format/places";
import type { Version } from "../format/version";
import type { Hex } from "../support/bytes";

/** A note as the log has it. */
export interface LogNote {
  readonly version: Version;
  /** Where its content is. None if it is damaged. */
  readonly pieces: readonly Piece[];
  /** How many versions in a row have been differences. */
  readonly differences?: number;
  /** Its writer sealed the wrong bytes. The last good content, if there is one, stands in. */
  readonly damage?: { readonly standIn: Stored | null };
  /** It is no text, although format 1 stored it in an entry. */
  readonly isBinary?: true;
}

/** A stretch of the log that was not replayed, but taken from a checkpoint. */
export interface Gap {
  readonly end: number;
  readonly checkpoint: number;
}

/** How much of the verified log the notes show, and how they came by that. */
export interface Coverage {
  readonly applied: number;
  /** Entries that were correctly signed but invalid, and so changed nothing. */
  readonly rejected: readonly number[];
  readonly gaps: readonly Gap[];
  /** The prune that the notes were last rebuilt from. */
  readonly prune: PruneMark | null;
  /** What the latest sound checkpoint and all that follows it cost a new device, in bytes that take about as long. */
  readonly backlog: number;
  /** The latest checkpoint would lead a new device astray. */
  readonly owesCheckpoint: boolean;
}

export const NO_COVERAGE: Coverage = {
  applied: 0,
  rejected: [],
  gaps: [],
  prune: null,
  backlog: 0,
  owesCheckpoint: false,
};

/** The note's content with its place, or for a damaged one its stand-in. */
export function soundContent(note: LogNote): Stored | null {
  return note.damage ? note.damage.standIn : { content: note.version.content, pieces: note.pieces };
}

/** The notes after some entry of the log, with no unsent change. It never changes. */
export class Ledger {
  static readonly empty: Ledger = new Ledger(new Map(), NO_COVERAGE);

  private index: Map<Hex, Stored[]> | null = null;

  constructor(
    readonly notes: ReadonlyMap<NoteId, LogNote>,
    readonly coverage: Coverage,
  ) {}

  /** Of every sound content. */
  get hashes(): Iterable<Hex> {
    return this.byHash().keys();
  }

  versions(): Map<NoteId, Version> {
    return new Map(Array.from(this.notes, ([id, note]) => [id, note.version]));
  }

  /** Where notes say that this content is. An attachment's places have not been checked. */
  placesOf(hash: Hex): readonly Stored[] {
    return this.byHash().get(hash) ?? [];
  }

  private byHash(): Map<Hex, Stored[]> {
    if (this.index) return this.index;
    this.index = new Map();
    for (const note of this.notes.values()) {
      const stored = soundContent(note);
      if (!stored) continue;
      const places = this.index.get(stored.content.hash);
      if (places) places.push(stored);
      else this.index.set(stored.content.hash, [stored]);
    }
    return this.index;
  }
}
