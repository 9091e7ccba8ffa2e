import type { Bytes, Storage } from "../api";
import { type BlobReference, blobKey } from "../format/places";
import type { RelayClient } from "../relay/client";
import { ByteCache } from "../support/byte-cache";
import type { Hex } from "../support/bytes";
import { hasCode, Unavailable } from "../support/errors";
import { blobRecordKey, type VerifiedLog } from "./verified-log";

/** How much plaintext is worth asking for ahead of its use. */
export const PREFETCH_BYTES: number = 32 << 20;

/** Fetches and opens blobs for one job, and holds the latest in memory. */
export class BlobSource {
  private readonly sealed: ByteCache = new ByteCache(3 * PREFETCH_BYTES);
  private readonly opened: ByteCache = new ByteCache(PREFETCH_BYTES);
  private asked: number = 0;
  private received: number = 0;

  constructor(
    private readonly log: VerifiedLog,
    private readonly client: RelayClient,
    private readonly storage: Storage,
    private readonly onProgress: (done: number, total: number) => void = () => undefined,
  ) {}

  /** Fetches as many of the first blobs as are worth it, together. One that is missing is no error yet. */
  async prefetch(blobs: Iterable<Pick<BlobReference, "hash" | "size">>): Promise<void> {
    const wanted = new Set<Hex>();
    let room = PREFETCH_BYTES;
    for (const { hash, size } of blobs) {
      if (room < 0) break;
      if (wanted.has(hash) || this.sealed.get(hash)) continue;
      wanted.add(hash);
      room -= size;
    }
    this.asked += wanted.size;
    await this.client.download([...wanted], (hash, blob) => {
      this.sealed.set(hash, blob);
      this.onProgress(++this.received, this.asked);
    });
  }

  /** The blob as the relay has it. */
  async require(hash: Hex): Promise<Bytes> {
    if (!this.sealed.get(hash)) await this.prefetch([{ hash, size: 0 }]);
    const sealed = this.sealed.get(hash);
    if (!sealed) throw new Unavailable(`blob ${hash.slice(0, 12)} is missing or altered`);
    return sealed;
  }

  async open(blob: BlobReference): Promise<Bytes> {
    const key = blobKey(blob);
    const data =
      this.opened.get(key) ?? (await this.log.sealer(blob.epoch).openBlob(blob, await this.require(blob.hash)));
    this.opened.set(key, data);
    return data;
  }

  /** Opens the blobs of a manifest. They stay on the device if it has room, so that history needs no network. */
  async openManifest(blobs: readonly BlobReference[]): Promise<Bytes[]> {
    const lacking: BlobReference[] = [];
    for (const blob of blobs) {
      const stored = await this.storage.get(blobRecordKey(blob.hash));
      if (stored) this.sealed.set(blob.hash, stored);
      else lacking.push(blob);
    }
    await this.prefetch(lacking);
    const parts: Bytes[] = [];
    for (const blob of blobs) {
      parts.push(await this.open(blob));
      if (lacking.includes(blob)) await this.keep(blob.hash);
    }
    return parts;
  }

  private async keep(hash: Hex): Promise<void> {
    try {
      await this.storage.commit(new Map([[blobRecordKey(hash), (await this.require(hash)).slice()]]));
    } catch (error) {
      if (!hasCode(error, "storage_full")) throw error;
    }
  }
}
