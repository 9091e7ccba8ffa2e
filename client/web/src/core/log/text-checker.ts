// Fetches and checks the whole texts that an entry cites. Differences are left to whoever has their bases.

import type { Bytes, NoteId } from "../api";
import { LARGEST_CONTENT } from "../format/limits";
import { type Change, citedBy } from "../format/manifest";
import { blobOf, blobsOf, type Container, differenceOf, isAttachment, isInBlobs, type Stored } from "../format/places";
import { isText } from "../format/version";
import type { Hex } from "../support/bytes";
import { unlessMalformed } from "../support/errors";
import { batches } from "../support/tasks";
import { PREFETCH_BYTES } from "./blob-source";
import { pieceIn } from "./content-reader";
import type { Statement } from "./entry-reader";

/** The bytes; or that they are sound, but an attachment of format 1; or null if they are damaged. */
export type Finding = Bytes | "attachment" | null;

/** What an earlier check of this very place found, if it was sound. */
export type Earlier = (id: NoteId, stored: Stored) => Bytes | "attachment" | undefined;

/** Web Crypto copies what it is to hash, so only so much is handed to it at once. */
const HASHED_AT_ONCE: number = 8 << 20;
const LEAST_WEIGHT: number = 4096;

export class TextChecker {
  private readonly findings: Map<Stored, Finding> = new Map();
  private readonly texts: Map<Hex, Bytes> = new Map();
  private readonly wanted: Set<Stored> = new Set();

  constructor(
    private readonly statement: Statement,
    private readonly earlier: Earlier,
  ) {}

  /** Has a finding for each version that is a whole text. In format 1, a wrong content makes the entry invalid. */
  async check(changes: readonly Change[]): Promise<ReadonlyMap<Stored, Finding>> {
    const groups = new Map<Container, Stored[]>();
    const chunked: Stored[] = [];
    for (const change of changes) {
      this.wanted.add(change.stored);
      for (const stored of citedBy(change)) {
        const container = stored.pieces[0]?.container;
        if (!container || isAttachment(stored)) continue;
        const found = this.earlier(change.id, stored);
        if (found) this.findings.set(stored, found);
        else if (stored.pieces.length > 1) chunked.push(stored);
        else if (groups.get(container)?.push(stored) === undefined) groups.set(container, [stored]);
      }
    }
    const { blobs } = this.statement.contents;
    for (const batch of batches(groups, PREFETCH_BYTES, ([container]) => blobOf(container)?.size ?? 0)) {
      await blobs.prefetch(batch.flatMap(([container]) => blobOf(container) ?? []));
      for (const [container, group] of batch) await this.checkGroup(container, group);
    }
    for (const stored of chunked) await this.checkChunked(stored);
    return this.findings;
  }

  private async checkGroup(container: Container, group: readonly Stored[]): Promise<void> {
    const { contents } = this.statement;
    if (group.every(differenceOf)) {
      for (const blob of group.flatMap(blobsOf)) await contents.blobs.require(blob.hash);
      return;
    }
    const data = await this.tolerating(() => contents.open(container));
    for (const batch of batches(group, HASHED_AT_ONCE, (stored) => Math.max(stored.content.size, LEAST_WEIGHT))) {
      const checks = batch.map(async (stored) => {
        const [piece] = stored.pieces;
        this.note(stored, data && piece ? await this.tolerating(() => pieceIn(data, piece)) : null);
      });
      await Promise.all(checks);
    }
  }

  private async checkChunked(stored: Stored): Promise<void> {
    const { contents } = this.statement;
    if (stored.content.size <= LARGEST_CONTENT) {
      this.note(stored, await this.tolerating(() => contents.whole(stored)));
      return;
    }
    // Web Crypto cannot hash in parts, so the hash of the whole goes unchecked. This client never reads such a content.
    await contents.eachPiece(stored.pieces, () => undefined);
    this.findings.set(stored, "attachment");
  }

  private note(stored: Stored, bytes: Bytes | null): void {
    if (!this.wanted.has(stored)) return;
    if (bytes && this.statement.item.header.version === 1 && isInBlobs(stored) && !isText(bytes)) {
      this.findings.set(stored, "attachment");
      return;
    }
    // A copy, so that a small text does not keep its whole blob in memory.
    const text = bytes && (this.texts.get(stored.content.hash) ?? bytes.slice());
    if (text) this.texts.set(stored.content.hash, text);
    this.findings.set(stored, text);
  }

  private tolerating(read: () => Promise<Bytes>): Promise<Bytes | null> {
    return this.statement.item.header.version === 1 ? read() : unlessMalformed(read);
  }
}
