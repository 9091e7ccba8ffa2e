import type { NoteId } from "../api";
import { ZERO_HASH } from "../format/entry";
import { LIMITS } from "../format/limits";
import type { Content, Version } from "../format/version";
import type { Hex } from "../support/bytes";

/** How an unsent change came about. */
export interface Ancestry {
  /** What this device had before a merge. They are uploaded, so that history holds both sides. */
  readonly parents: readonly Content[];
  /** The hashes of superseded unsent texts. A conflict copy's start with zeros and the text that both sides had. */
  readonly drafts: readonly Hex[];
  /** Another note of its name was merged in. That may have been an old copy, of which other devices have their own. */
  readonly hasAbsorbed: boolean;
}

/** A change that one writer made to a note: the user, or this device before it saw the latest log. */
export interface Edit {
  readonly id: NoteId;
  /** What the writer started from. Null for a new note. */
  readonly base: Version | null;
  /** Null for a deletion. */
  readonly version: Version | null;
  readonly ancestry: Ancestry;
  /** The writer may have started from a later text than `base`, which the other side has too. */
  readonly isBaseInDoubt?: boolean;
}

export const NO_ANCESTRY: Ancestry = { parents: [], drafts: [], hasAbsorbed: false };

export function plainEdit(id: NoteId, base: Version | null, version: Version | null): Edit {
  return { id, base, version, ancestry: NO_ANCESTRY };
}

export function conflictAncestry(base: Content | undefined): Ancestry {
  return { ...NO_ANCESTRY, drafts: base ? [ZERO_HASH, base.hash] : [] };
}

/** Keeps the latest of each list, each item once. */
export function addAncestry(earlier: Ancestry, additions: Partial<Ancestry>): Ancestry {
  const later = { ...NO_ANCESTRY, ...additions };
  const headOf = ({ drafts }: Ancestry): readonly Hex[] => (drafts[0] === ZERO_HASH ? drafts.slice(0, 2) : []);
  const ownOf = (ancestry: Ancestry): readonly Hex[] => ancestry.drafts.slice(headOf(ancestry).length);
  const head = headOf(later).length > 0 ? headOf(later) : headOf(earlier);
  return {
    parents: latest([...earlier.parents, ...later.parents], LIMITS.mergeParents, (parent) => parent.hash),
    drafts: [...head, ...latest([...ownOf(earlier), ...ownOf(later)], LIMITS.drafts - head.length, (draft) => draft)],
    hasAbsorbed: earlier.hasAbsorbed || later.hasAbsorbed,
  };
}

/** What must be on the relay for the edit to be sent. */
export function contentsOf({ version, ancestry }: Edit): Content[] {
  return version ? [...ancestry.parents, version.content] : [...ancestry.parents];
}

function latest<Item>(items: readonly Item[], limit: number, keyOf: (item: Item) => string): Item[] {
  const keys = items.map(keyOf);
  return items.filter((item, place) => keys.lastIndexOf(keyOf(item)) === place).slice(-limit);
}
