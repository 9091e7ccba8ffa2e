// ZIP archives with no compression, which a phone can open.

import type { Bytes } from "../core/api";
import { pathBytes } from "../core/format/path";

export interface Packed {
  readonly path: string;
  readonly modified: number;
  readonly bytes: Bytes;
}

/** An archive counts its files in 16 bits and its bytes in 32. With files of up to 256 MiB, these stay within both. */
const MOST_FILES: number = 65_000;
const MOST_BYTES: number = 1 << 30;

const FILE_MARK: number = 0x04034b50;
const LISTING_MARK: number = 0x02014b50;
const END_MARK: number = 0x06054b50;
const VERSION: number = 20;
const MADE_ON_UNIX: number = 3 << 8;
const NAME_IS_UTF8: number = 1 << 11;
const PRIVATE_FILE: number = 0o100600;

const CRC_TABLE: Uint32Array = Uint32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

function crc32(bytes: Bytes): number {
  let value = ~0;
  for (const byte of bytes) value = (value >>> 8) ^ (CRC_TABLE[(value ^ byte) & 0xff] ?? 0);
  return ~value;
}

function u16(...values: number[]): number[] {
  return values.flatMap((value) => [value & 0xff, (value >>> 8) & 0xff]);
}

function u32(...values: number[]): number[] {
  return values.flatMap((value) => u16(value, value >>> 16));
}

/** The local time and day. A year that the format cannot hold becomes its first. */
function dosTime(time: number): number[] {
  const given = new Date(time);
  const date = given.getFullYear() >= 1980 && given.getFullYear() <= 2107 ? given : new Date(1980, 0, 1);
  return u16(
    (date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1),
    ((date.getFullYear() - 1980) << 9) | ((date.getMonth() + 1) << 5) | date.getDate(),
  );
}

class Archive {
  count: number = 0;
  private size: number = 0;
  private readonly files: Bytes[] = [];
  private readonly listing: Bytes[] = [];

  get isFull(): boolean {
    return this.count >= MOST_FILES || this.size >= MOST_BYTES;
  }

  add({ path, modified, bytes }: Packed): void {
    const name = pathBytes(path);
    const facts = [
      ...u16(VERSION, path.isWellFormed() ? NAME_IS_UTF8 : 0, 0),
      ...dosTime(modified),
      ...u32(crc32(bytes), bytes.length, bytes.length),
      ...u16(name.length, 0),
    ];
    const header = Uint8Array.from([...u32(FILE_MARK), ...facts, ...name]);
    const place = [...u16(0, 0, 0), ...u32(PRIVATE_FILE << 16, this.size)];
    this.listing.push(
      Uint8Array.from([...u32(LISTING_MARK), ...u16(MADE_ON_UNIX | VERSION), ...facts, ...place, ...name]),
    );
    this.files.push(header, bytes);
    this.size += header.length + bytes.length;
    this.count++;
  }

  finish(): Blob {
    const listing = new Blob(this.listing);
    const end = [...u32(END_MARK), ...u16(0, 0, this.count, this.count), ...u32(listing.size, this.size), ...u16(0)];
    return new Blob([...this.files, listing, Uint8Array.from(end)]);
  }
}

/** As many archives as the files need. */
export async function* zipped(files: AsyncIterable<Packed> | Iterable<Packed>): AsyncGenerator<Blob> {
  let archive = new Archive();
  for await (const file of files) {
    if (archive.isFull) {
      yield archive.finish();
      archive = new Archive();
    }
    archive.add(file);
  }
  yield archive.finish();
}
