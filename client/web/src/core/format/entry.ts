import type { Bytes } from "../api";
import { labelled } from "../crypto/labels";
import { hashOf, type SigningKey, verifies } from "../crypto/primitives";
import { decode, type Reader, Writer } from "../support/binary";
import { concat, type Hex } from "../support/bytes";
import { demand, NewerFormat } from "../support/errors";
import { LIMITS } from "./limits";

export const LATEST_VERSION: number = 2;
export const ZERO_HASH: Hex = "0".repeat(64);

const SIGNATURE_SIZE: number = 64;
const KINDS = ["genesis", "keyring", "change", "checkpoint", "prune", "leave"] as const;
export type EntryKind = (typeof KINDS)[number];

export interface Position {
  readonly sequence: number;
  readonly hash: Hex;
}

export interface Header {
  readonly version: number;
  readonly kind: EntryKind;
  readonly sequence: number;
  readonly previous: Hex;
  readonly keyring: Hex;
  readonly writer: Hex;
  readonly writeId: Hex;
  readonly bodyHash: Hex;
  readonly blobs: readonly Hex[];
  /** All of the above, and the signature. */
  readonly encoded: Bytes;
}

export interface Entry {
  readonly header: Header;
  /** Null where a change's or a checkpoint's body is left out. */
  readonly body: Bytes | null;
}

/** An entry that has been verified. */
export interface LogItem extends Entry {
  readonly hash: Hex;
  readonly epoch: number;
}

export interface EntryDraft {
  readonly kind: EntryKind;
  readonly writeId: Hex;
  readonly body: Bytes;
  readonly blobs: readonly Hex[];
}

export function isSealed(header: Header): boolean {
  return header.kind === "change" || header.kind === "checkpoint";
}

export function readPosition(reader: Reader): Position {
  return { sequence: reader.number(), hash: reader.hash() };
}

export function fingerprint(position: Position): string {
  return `${position.sequence}-${position.hash.slice(0, 32)}`;
}

function readHeader(reader: Reader): Header {
  const start = reader.offset;
  const version = reader.byte();
  if (version > LATEST_VERSION) throw new NewerFormat();
  const kind = KINDS[reader.byte()];
  demand(version > 0 && kind !== undefined, "an entry is of no known version or kind");
  const fields = {
    version,
    kind,
    sequence: reader.number(),
    previous: reader.hash(),
    keyring: reader.hash(),
    writer: reader.hash(),
    writeId: reader.id(),
    bodyHash: reader.hash(),
    blobs: reader.hashes(LIMITS.blobsInEntry),
  };
  reader.fixed(SIGNATURE_SIZE);
  return { ...fields, encoded: reader.since(start) };
}

export function readEntry(reader: Reader): Entry {
  return { header: readHeader(reader), body: reader.optional(() => reader.bytes()) };
}

export function writeEntry(writer: Writer, entry: Entry): void {
  writer.fixed(entry.header.encoded).optional(entry.body, (_, body) => writer.bytes(body));
}

export function headerHash(header: Header): Promise<Hex> {
  return hashOf(labelled("header-hash", header.encoded));
}

export function isSigned({ writer, encoded }: Header): Promise<boolean> {
  return verifies(writer, encoded.subarray(-SIGNATURE_SIZE), labelled("header", encoded.subarray(0, -SIGNATURE_SIZE)));
}

/** Signs the entry that follows a log. */
export async function signEntry(
  draft: EntryDraft,
  after: { readonly head: Position; readonly keyringEntry: Position },
  signer: SigningKey,
): Promise<Entry> {
  const fields = new Writer()
    .byte(LATEST_VERSION)
    .byte(KINDS.indexOf(draft.kind))
    .number(after.head.sequence + 1)
    .hex(after.head.hash)
    .hex(after.keyringEntry.hash)
    .hex(signer.publicKey)
    .hex(draft.writeId)
    .hex(await hashOf(draft.body))
    .hashes(draft.blobs).result;
  const signature = await signer.sign(labelled("header", fields));
  return { header: decode(concat([fields, signature]), readHeader), body: draft.body };
}
