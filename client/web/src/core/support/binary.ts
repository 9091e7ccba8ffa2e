// The primitives of docs/formats.md.

import type { Bytes } from "../api";
import { fromHex, fromUtf8, type Hex, hex, utf8 } from "./bytes";
import { demand, FormatError } from "./errors";

export const LARGEST_NUMBER: number = 2 ** 53;

/** The range of a `Date`. Times decide nothing, so one outside it is read as its nearest end. */
const LARGEST_TIME: number = 8.64e15;

export class Reader {
  private position: number = 0;

  constructor(private readonly input: Bytes) {}

  get offset(): number {
    return this.position;
  }

  get remaining(): number {
    return this.input.length - this.position;
  }

  /** What has been read from `start` on. */
  since(start: number): Bytes {
    return this.input.subarray(start, this.position);
  }

  byte(): number {
    const value = this.input[this.position++];
    demand(value !== undefined, "it ends early");
    return value;
  }

  flag(): boolean {
    const value = this.byte();
    demand(value <= 1, "a flag is neither 0 nor 1");
    return value === 1;
  }

  number(limit: number = LARGEST_NUMBER): number {
    const value = this.varint();
    if (value > limit) throw new FormatError(`a count of ${value} is over its limit of ${limit}`);
    return Number(value);
  }

  time(): number {
    const value = BigInt(this.varint());
    return Math.max(-LARGEST_TIME, Math.min(LARGEST_TIME, Number((value >> 1n) ^ -(value & 1n))));
  }

  /** A view of the input. */
  fixed(count: number): Bytes {
    demand(count <= this.remaining, "it ends early");
    this.position += count;
    return this.since(this.position - count);
  }

  hash(): Hex {
    return hex(this.fixed(32));
  }

  id(): Hex {
    return hex(this.fixed(16));
  }

  bytes(limit?: number): Bytes {
    return this.fixed(this.number(limit));
  }

  text(limit: number): string {
    const text = fromUtf8(this.bytes(limit));
    demand(text !== null, "a text is not UTF-8");
    return text;
  }

  list<Item>(read: (reader: Reader) => Item, limit?: number): Item[] {
    const count = this.number(limit);
    demand(count <= this.remaining, "it ends early");
    return Array.from({ length: count }, () => read(this));
  }

  hashes(limit?: number): Hex[] {
    return this.list(() => this.hash(), limit);
  }

  optional<Item>(read: (reader: Reader) => Item): Item | null {
    return this.flag() ? read(this) : null;
  }

  /** A bigint only where a double might not hold it. */
  private varint(): number | bigint {
    let small = 0;
    let large = 0n;
    for (let place = 0; ; place++) {
      const next = this.byte();
      demand((place < 9 || next <= 1) && (next !== 0 || place === 0), "a number is not in its shortest form");
      if (place < 7) small += (next & 0x7f) * 2 ** (7 * place);
      else large |= BigInt(next & 0x7f) << BigInt(7 * place);
      if (next < 0x80) return place < 7 ? small : large + BigInt(small);
    }
  }
}

export class Writer {
  private output: Bytes = new Uint8Array(256);
  private length: number = 0;

  get result(): Bytes {
    return this.output.slice(0, this.length);
  }

  byte(value: number): this {
    this.reserve(1);
    this.output[this.length++] = value;
    return this;
  }

  flag(value: boolean): this {
    return this.byte(value ? 1 : 0);
  }

  number(value: number): this {
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.byte((rest % 0x80) | 0x80);
    return this.byte(rest);
  }

  time(value: number): this {
    const whole = BigInt(Math.trunc(value));
    let rest = (whole << 1n) ^ (whole >> 63n);
    for (; rest >= 0x80n; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    return this.byte(Number(rest));
  }

  fixed(bytes: Bytes): this {
    this.reserve(bytes.length);
    this.output.set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  /** A hash, a key, an ID or a signature. */
  hex(value: Hex): this {
    return this.fixed(fromHex(value));
  }

  bytes(bytes: Bytes): this {
    return this.number(bytes.length).fixed(bytes);
  }

  text(text: string): this {
    return this.bytes(utf8(text));
  }

  list<Item>(items: readonly Item[], write: (writer: Writer, item: Item) => unknown): this {
    this.number(items.length);
    for (const item of items) write(this, item);
    return this;
  }

  hashes(hashes: readonly Hex[]): this {
    return this.list(hashes, (_, hash) => this.hex(hash));
  }

  optional<Item>(item: Item | null, write: (writer: Writer, item: Item) => unknown): this {
    this.flag(item !== null);
    if (item !== null) write(this, item);
    return this;
  }

  private reserve(count: number): void {
    if (this.length + count <= this.output.length) return;
    const larger = new Uint8Array(2 * this.length + count);
    larger.set(this.output);
    this.output = larger;
  }
}

/** Reads one value, after which nothing may follow. */
export function decode<Value>(bytes: Bytes, read: (reader: Reader) => Value): Value {
  const reader = new Reader(bytes);
  const value = read(reader);
  demand(reader.remaining === 0, "bytes follow its end");
  return value;
}
