// The rules on a manifest that need neither the notes nor their contents. A writer checks them too, before it signs.

import type { Hex } from "../support/bytes";
import { demand } from "../support/errors";
import { LIMITS } from "./limits";
import { type Change, citedBy, type Manifest } from "./manifest";
import { pathProblem } from "./path";
import { type BlobReference, blobKey, blobOf, type Container, holderOf, holdsAttachment, isAttachment } from "./places";

/** The entry that has the manifest. */
export interface Setting {
  readonly version: number;
  readonly sequence: number;
  readonly epoch: number;
  readonly isCheckpoint: boolean;
  /** Whether an entry up to this one added the blob, and no prune has dropped it. */
  isInVault(blob: Hex): boolean;
}

export function checkManifest({ changes }: Manifest, setting: Setting): void {
  demand(changes.length <= LIMITS.changes, `it has over ${LIMITS.changes} changes`);
  demand(new Set(changes.map((change) => change.id)).size === changes.length, "it changes one note twice");
  const containers = new Set<Container>();
  let cited = 0;
  let bases = 0;
  for (const change of changes) {
    checkChange(change, setting);
    for (const stored of citedBy(change)) {
      cited += stored.content.size;
      const isText = !isAttachment(stored);
      demand(setting.version === 1 || !isText || stored.content.size <= LIMITS.text, "a text is too long");
      for (const { container } of stored.pieces) {
        demand(holdsAttachment(container) !== isText, "a content is part text and part attachment");
        if (container.type === "difference") bases += container.base.size;
        containers.add(container);
      }
    }
  }
  demand(cited <= LIMITS.citedContent, "it cites over 64 GiB");
  demand(bases <= LIMITS.differenceBases, "its differences start from over 256 MiB");
  checkContainers(containers, setting);
}

export function checkBlob(blob: BlobReference, setting: Setting): void {
  const hasEpoch = blob.epoch >= 1 && blob.epoch <= setting.epoch;
  demand(hasEpoch && setting.isInVault(blob.hash), "it cites a blob that is not in the vault");
}

function checkChange({ version, rescuedFrom, parents }: Change, setting: Setting): void {
  const path = version?.path ?? rescuedFrom;
  const problem = path === null ? null : pathProblem(path);
  demand(problem === null, `a path is refused, as ${problem}`);
  demand(version?.kind !== "folder" || version.content.size === 0, "a folder has content");
  demand(version !== null || !setting.isCheckpoint, "a checkpoint has a deletion");
  const needsVersion2 = version?.isPrivate || rescuedFrom !== null || parents.length > LIMITS.mergeParents;
  demand(setting.version > 1 || !needsVersion2, "it says what version 1 cannot");
}

function checkContainers(containers: Iterable<Container>, setting: Setting): void {
  const textBlobs = new Map<Hex, string>();
  for (const container of containers) {
    const isPlain = container.type === "blob" || container.type === "entry";
    demand(setting.version > 1 || isPlain, "a container is of a later format");
    demand(container.type !== "difference" || !setting.isCheckpoint, "a checkpoint has a difference");
    const holder = holderOf(container);
    const isForeign = holder.type === "entry" && (setting.isCheckpoint || holder.sequence !== setting.sequence);
    demand(!isForeign, "it cites another entry's body");
    const blob = blobOf(holder);
    if (blob) checkBlob(blob, setting);
    if (holder.type === "blob" && setting.version > 1) {
      const key = blobKey(holder.blob);
      demand((textBlobs.get(holder.blob.hash) ?? key) === key, "it cites one blob of text in two ways");
      textBlobs.set(holder.blob.hash, key);
    }
  }
}
