// What it costs a new device to take something in, counted in bytes of content that take about as long.

import { citedBy, type Manifest } from "../format/manifest";
import { differenceOf } from "../format/places";
import type { Ledger } from "./ledger";

const ENTRY: number = 8192;
const NOTE: number = 512;
const SAVING_WORTH_A_CHECKPOINT: number = 2 << 20;

export function replayCost(manifest: Manifest): number {
  let cost = ENTRY + NOTE * manifest.changes.length;
  for (const stored of manifest.changes.flatMap(citedBy)) {
    const difference = differenceOf(stored);
    cost += difference ? difference.size + Math.floor(stored.content.size / 64) : stored.content.size;
  }
  return cost;
}

/** Whether replaying would lead a new device astray, or cost it twice as much as a fresh checkpoint. */
export function isCheckpointDue({ notes, coverage }: Ledger): boolean {
  let fresh = ENTRY;
  for (const note of notes.values()) fresh += NOTE + note.version.content.size;
  return coverage.owesCheckpoint || coverage.backlog - fresh >= Math.max(fresh, SAVING_WORTH_A_CHECKPOINT);
}
