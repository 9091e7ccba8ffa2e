import type { Bytes } from "../api";

/** Keeps the bytes that were used last, up to a total size. */
export class ByteCache {
  private readonly items: Map<string, Bytes> = new Map();
  private size: number = 0;

  constructor(private readonly limit: number) {}

  [Symbol.iterator](): Iterator<[string, Bytes]> {
    return this.items.entries();
  }

  get(key: string): Bytes | undefined {
    const bytes = this.items.get(key);
    if (bytes) this.set(key, bytes);
    return bytes;
  }

  set(key: string, bytes: Bytes): void {
    this.remove(key);
    this.items.set(key, bytes);
    this.size += bytes.length;
    for (const oldest of this.items.keys()) {
      if (this.size <= this.limit) break;
      this.remove(oldest);
    }
  }

  private remove(key: string): void {
    this.size -= this.items.get(key)?.length ?? 0;
    this.items.delete(key);
  }
}
