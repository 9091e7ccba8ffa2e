// Where a manifest says that a content is.

import type { Reader, Writer } from "../support/binary";
import type { Hex } from "../support/bytes";
import { demand, FormatError } from "../support/errors";
import { LIMITS } from "./limits";
import { type Content, readContent, sameContent, writeContent } from "./version";

export interface BlobReference {
  /** Of the sealed bytes. */
  readonly hash: Hex;
  readonly id: Hex;
  readonly epoch: number;
  /** Of the plaintext. */
  readonly size: number;
}

export type Plain =
  | { readonly type: "blob"; readonly blob: BlobReference }
  | { readonly type: "entry"; readonly sequence: number };

/** zstd of `result`, with `base` as the prefix. */
export interface Difference {
  readonly type: "difference";
  readonly base: Content;
  readonly result: Content;
  readonly holder: Plain;
  readonly offset: number;
  readonly size: number;
}

export type Container =
  | Plain
  | Difference
  | { readonly type: "attachment"; readonly blob: BlobReference }
  | { readonly type: "nowhere" };

/** A small content, or one chunk of a large one. */
export interface Piece {
  readonly content: Content;
  readonly container: Container;
  readonly offset: number;
}

export interface Stored {
  readonly content: Content;
  readonly pieces: readonly Piece[];
}

const TYPES: readonly Container["type"][] = ["blob", "entry", "attachment", "difference", "nowhere"];

/** What has the bytes that are stored for a container. */
export function holderOf(container: Container): Exclude<Container, Difference> {
  return container.type === "difference" ? container.holder : container;
}

export function blobOf(container: Container): BlobReference | null {
  const holder = holderOf(container);
  return "blob" in holder ? holder.blob : null;
}

export function blobsOf(stored: Stored): BlobReference[] {
  return stored.pieces.flatMap((piece) => blobOf(piece.container) ?? []);
}

export function blobKey(blob: BlobReference): string {
  return `${blob.hash} ${blob.id} ${blob.epoch} ${blob.size}`;
}

export function holdsAttachment(container: Container): boolean {
  return container.type === "attachment" || container.type === "nowhere";
}

/** Whether a reader leaves it on the relay until it is wanted. */
export function isAttachment({ pieces: [first] }: Stored): boolean {
  return first !== undefined && holdsAttachment(first.container);
}

export function differenceOf({ pieces: [first] }: Stored): Difference | null {
  return first?.container.type === "difference" ? first.container : null;
}

/** Whether every piece lies as it is in a blob, where another entry can cite it. */
export function isInBlobs(stored: Stored): boolean {
  return stored.pieces.every((piece) => "blob" in piece.container);
}

/** Whether the two are the same bytes of the same blobs, whatever those are said to hold. */
export function sameBlobPlace(left: Stored, right: Stored): boolean {
  const matches = (piece: Piece, other: Piece | undefined): boolean =>
    other?.offset === piece.offset &&
    sameContent(piece.content, other.content) &&
    "blob" in piece.container &&
    "blob" in other.container &&
    blobKey(piece.container.blob) === blobKey(other.container.blob);
  return (
    sameContent(left.content, right.content) &&
    left.pieces.length === right.pieces.length &&
    left.pieces.every((piece, place) => matches(piece, right.pieces[place]))
  );
}

/** The same places, which format 1 gave without saying what they hold. They must be in blobs. */
export function asAttachment(stored: Stored): Stored {
  const pieces = stored.pieces.map((piece): Piece => {
    const blob = blobOf(piece.container);
    return blob ? { ...piece, container: { type: "attachment", blob } } : piece;
  });
  return { content: stored.content, pieces };
}

export function readBlob(reader: Reader): BlobReference {
  return { hash: reader.hash(), id: reader.id(), epoch: reader.number(), size: reader.number(LIMITS.openedBlob) };
}

export function writeBlob(writer: Writer, blob: BlobReference): void {
  writer.hex(blob.hash).hex(blob.id).number(blob.epoch).number(blob.size);
}

export function readContainer(reader: Reader): Container {
  const type = TYPES[reader.byte()];
  if (type === "attachment") return { type, blob: readBlob(reader) };
  if (type === "nowhere") return { type };
  if (type !== "difference") return readPlain(reader, type);
  const base = readContent(reader);
  const result = readContent(reader);
  const holder = readPlain(reader, TYPES[reader.byte()]);
  const fits = [base, result].every((text) => text.size > 0 && text.size <= LIMITS.text);
  demand(fits, "a difference is between texts that are empty or too long");
  return { type, base, result, holder, offset: reader.number(), size: reader.number(LIMITS.openedBlob) };
}

function readPlain(reader: Reader, type: Container["type"] | undefined): Plain {
  if (type === "blob") return { type, blob: readBlob(reader) };
  if (type === "entry") return { type, sequence: reader.number() };
  throw new FormatError("a container is of a wrong kind");
}

export function writeContainer(writer: Writer, container: Container): void {
  writer.byte(TYPES.indexOf(container.type));
  if ("blob" in container) writeBlob(writer, container.blob);
  if (container.type === "entry") writer.number(container.sequence);
  if (container.type === "difference") {
    writeContent(writer, container.base);
    writeContent(writer, container.result);
    writeContainer(writer, container.holder);
    writer.number(container.offset).number(container.size);
  }
}
