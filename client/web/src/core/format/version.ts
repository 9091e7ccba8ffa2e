import type { Bytes, NoteId } from "../api";
import { hashOf } from "../crypto/primitives";
import type { Reader, Writer } from "../support/binary";
import { fromUtf8, type Hex } from "../support/bytes";
import { demand } from "../support/errors";
import { LIMITS } from "./limits";
import { pathBytes, pathFromBytes } from "./path";

/** Bytes, known by their hash wherever they are stored. */
export interface Content {
  readonly hash: Hex;
  readonly size: number;
}

const KINDS = ["file", "executable", "folder"] as const;
const PRIVATE_BIT: number = 0x80;

/** One state of a note. */
export interface Version {
  readonly path: string;
  readonly kind: (typeof KINDS)[number];
  readonly isPrivate: boolean;
  readonly content: Content;
  readonly modified: number;
  readonly conflictOf: NoteId | null;
}

export const NO_CONTENT: Content = {
  hash: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
  size: 0,
};

export async function contentOf(bytes: Bytes): Promise<Content> {
  return { hash: await hashOf(bytes), size: bytes.length };
}

export function sameContent(left: Content | null | undefined, right: Content | null | undefined): boolean {
  return left?.hash === right?.hash && left?.size === right?.size;
}

/** Whether a folder would show the two alike, times apart. */
export function looksAlike(left: Version, right: Version): boolean {
  const hasSameMode = left.kind === right.kind && left.isPrivate === right.isPrivate;
  return hasSameMode && left.path === right.path && sameContent(left.content, right.content);
}

/** Whether the two differ in nothing that syncs. Null stands for a note that does not exist. */
export function sameVersion(left: Version | null, right: Version | null): boolean {
  if (left === right || left === null || right === null) return left === right;
  return looksAlike(left, right) && left.conflictOf === right.conflictOf;
}

export function hasUtf16Mark(bytes: Bytes): boolean {
  return (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
}

/** Null unless the bytes are UTF-8 with no NUL, and not too many to merge. */
export function asText(bytes: Bytes): string | null {
  return bytes.length > LIMITS.text || bytes.includes(0) ? null : fromUtf8(bytes);
}

/** Whether the bytes are stored as a text, and not as an attachment. */
export function isText(bytes: Bytes): boolean {
  return (bytes.length <= LIMITS.text && hasUtf16Mark(bytes)) || asText(bytes) !== null;
}

export function readContent(reader: Reader): Content {
  return { hash: reader.hash(), size: reader.number(LIMITS.content) };
}

export function writeContent(writer: Writer, content: Content): void {
  writer.hex(content.hash).number(content.size);
}

export function readPath(reader: Reader): string {
  return pathFromBytes(reader.bytes(LIMITS.path));
}

export function readVersion(reader: Reader): Version {
  const path = readPath(reader);
  const bits = reader.byte();
  const kind = KINDS[bits & ~PRIVATE_BIT];
  demand(kind !== undefined, "a note is of no known kind");
  return {
    path,
    kind,
    isPrivate: bits >= PRIVATE_BIT,
    content: readContent(reader),
    modified: reader.time(),
    conflictOf: reader.optional(() => reader.id()),
  };
}

export function writeVersion(writer: Writer, version: Version): void {
  writer.bytes(pathBytes(version.path)).byte(KINDS.indexOf(version.kind) | (version.isPrivate ? PRIVATE_BIT : 0));
  writeContent(writer, version.content);
  writer.time(version.modified).optional(version.conflictOf, (_, id) => writer.hex(id));
}
