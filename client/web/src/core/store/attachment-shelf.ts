import type { Bytes, Storage } from "../api";
import { type Content, sameContent } from "../format/version";
import { concat, type Hex, split } from "../support/bytes";
import type { Changes } from "./records";

const PART_SIZE: number = 4 << 20;

/** Its records are named by a number that is never used again, since a key must not give away a hash. */
interface Shelved extends Content {
  readonly number: number;
}

export interface ShelfIndex {
  /** The oldest first. */
  readonly items: readonly Shelved[];
  readonly lastNumber: number;
}

export interface Retention {
  /** Those that may be nowhere else. */
  readonly pinned: ReadonlySet<Hex>;
  /** Those that some note has. */
  readonly live: ReadonlySet<Hex>;
  /** How many bytes to keep of the live ones that are not pinned. */
  readonly room: number;
}

/** The attachments on this device: all that are unsent, and the latest that were fetched. */
export class AttachmentShelf {
  constructor(
    private readonly storage: Storage,
    readonly index: ShelfIndex = { items: [], lastNumber: 0 },
  ) {}

  has(content: Content): boolean {
    return this.find(content) !== undefined;
  }

  /** Undefined also if a later commit has dropped it. */
  async get(content: Content): Promise<Bytes | undefined> {
    const item = this.find(content);
    if (!item) return undefined;
    const parts = await Promise.all(keysOf(item).map((key) => this.storage.get(key)));
    return parts.every((part) => part !== undefined) ? concat(parts) : undefined;
  }

  /** The shelf once `changes` are committed. */
  next(added: ReadonlyMap<Hex, Bytes>, retention: Retention, changes: Changes): AttachmentShelf {
    const items = [...this.index.items];
    let { lastNumber } = this.index;
    for (const [hash, bytes] of added) {
      const item = { hash, size: bytes.length, number: lastNumber + 1 };
      if (this.has(item)) continue;
      lastNumber++;
      items.push(item);
      for (const [place, part] of split(bytes, PART_SIZE).entries()) changes.set(keyOf(item, place), part.slice());
    }
    const kept: Shelved[] = [];
    let { room } = retention;
    for (const item of items.reverse()) {
      const isPinned = retention.pinned.has(item.hash);
      if (isPinned || (retention.live.has(item.hash) && item.size <= room)) {
        kept.push(item);
        if (!isPinned) room -= item.size;
      } else {
        for (const key of keysOf(item)) changes.set(key, null);
      }
    }
    return new AttachmentShelf(this.storage, { items: kept.reverse(), lastNumber });
  }

  private find(content: Content): Shelved | undefined {
    return this.index.items.find((item) => sameContent(item, content));
  }
}

function keyOf(item: Shelved, part: number): string {
  return `attachments/${item.number}/${part}`;
}

function keysOf(item: Shelved): string[] {
  return Array.from({ length: Math.ceil(item.size / PART_SIZE) }, (_, part) => keyOf(item, part));
}
