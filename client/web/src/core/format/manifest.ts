// The encoding of what a change or a checkpoint says.

import type { Bytes, NoteId } from "../api";
import { type Reader, Writer } from "../support/binary";
import { type Hex, hex } from "../support/bytes";
import { demand } from "../support/errors";
import { LIMITS } from "./limits";
import { pathBytes } from "./path";
import {
  type BlobReference,
  type Container,
  type Piece,
  readBlob,
  readContainer,
  type Stored,
  writeBlob,
  writeContainer,
} from "./places";
import {
  type Content,
  NO_CONTENT,
  readContent,
  readPath,
  readVersion,
  sameContent,
  type Version,
  writeContent,
  writeVersion,
} from "./version";

/** What an entry does to one note. */
export interface Change {
  readonly id: NoteId;
  /** Null for a deletion. */
  readonly version: Version | null;
  /** The version's content, which is empty for a deletion. */
  readonly stored: Stored;
  readonly parents: readonly Stored[];
  readonly drafts: readonly Hex[];
  /** For a deletion whose parents come from a lost branch, the path that they had. */
  readonly rescuedFrom: string | null;
}

export interface Manifest {
  readonly changes: readonly Change[];
  readonly abandoned: readonly Hex[];
}

/** The plaintext of a change's body, and of a checkpoint's after its revision. */
export interface ChangeBody {
  readonly time: number;
  readonly data: Bytes;
  readonly manifestBlobs: readonly BlobReference[];
  readonly manifestTail: Bytes;
}

export const NOTHING_STORED: Stored = { content: NO_CONTENT, pieces: [] };

const DELETED: number = 0;
const WRITTEN: number = 1;
const RESCUED: number = 2;

export function citedBy(change: Change): Stored[] {
  return change.version ? [...change.parents, change.stored] : [...change.parents];
}

export function readChangeBody(reader: Reader): ChangeBody {
  return {
    time: reader.time(),
    data: reader.bytes(),
    manifestBlobs: reader.list(readBlob, LIMITS.blobsInEntry),
    manifestTail: reader.bytes(),
  };
}

export function encodeChangeBody(body: ChangeBody): Bytes {
  return new Writer().time(body.time).bytes(body.data).list(body.manifestBlobs, writeBlob).bytes(body.manifestTail)
    .result;
}

/** Pieces that the manifest puts in one container share one object for it. */
export function readManifest(reader: Reader): Manifest {
  const containers = reader.list(readContainer, LIMITS.changes);
  const changes = reader.list((): Change => {
    const id = reader.id();
    const fate = reader.byte();
    demand(fate <= RESCUED, "a change is of no known kind");
    const version = fate === WRITTEN ? readVersion(reader) : null;
    return {
      id,
      version,
      rescuedFrom: fate === RESCUED ? readPath(reader) : null,
      stored: readStored(reader, version?.content ?? NO_CONTENT, containers),
      parents: reader.list(() => readStored(reader, readContent(reader), containers), LIMITS.parents),
      drafts: reader.hashes(LIMITS.drafts),
    };
  }, LIMITS.changes);
  return { changes, abandoned: reader.hashes() };
}

function readStored(reader: Reader, content: Content, containers: readonly Container[]): Stored {
  const readPiece = (part: Content): Piece => {
    const container = containers[reader.number()];
    const offset = reader.number();
    demand(container !== undefined, "a piece is in no listed container");
    if (isForWholes(container)) {
      const fits = container.type !== "difference" || sameContent(container.result, content);
      demand(fits && offset === 0 && sameContent(part, content), "a difference, or no place, is for part of a content");
    }
    return { content: part, container, offset };
  };
  if (content.size === 0) {
    demand(content.hash === NO_CONTENT.hash, "an empty content has a wrong hash");
    return NOTHING_STORED;
  }
  if (content.size <= LIMITS.piece) return { content, pieces: [readPiece(content)] };

  const pieces = reader.list(() => readPiece(readContent(reader)), Math.floor(content.size / LIMITS.smallestChunk) + 1);
  if (pieces.length === 1 && pieces.every((piece) => isForWholes(piece.container))) return { content, pieces };
  const sizes = pieces.map((piece) => piece.content.size);
  const smallest = (place: number): number => (place === sizes.length - 1 ? 1 : LIMITS.smallestChunk);
  const fit = sizes.every((size, place) => size >= smallest(place) && size <= LIMITS.piece);
  demand(fit && sizes.reduce((sum, size) => sum + size, 0) === content.size, "a content's chunks have wrong sizes");
  return { content, pieces };
}

function isForWholes(container: Container): boolean {
  return container.type === "difference" || container.type === "nowhere";
}

export function encodeManifest(manifest: Manifest): Bytes {
  const numbers = new Map<Hex, number>();
  const body = new Writer();
  const writePieces = ({ content, pieces }: Stored): void => {
    const isChunked = content.size > LIMITS.piece;
    if (isChunked) body.number(pieces.length);
    for (const piece of pieces) {
      const container = new Writer();
      writeContainer(container, piece.container);
      const key = hex(container.result);
      const number = numbers.get(key) ?? numbers.size;
      numbers.set(key, number);
      if (isChunked) writeContent(body, piece.content);
      body.number(number).number(piece.offset);
    }
  };
  body.list(manifest.changes, (_, change) => {
    body.hex(change.id);
    if (change.version) writeVersion(body.byte(WRITTEN), change.version);
    else if (change.rescuedFrom !== null) body.byte(RESCUED).bytes(pathBytes(change.rescuedFrom));
    else body.byte(DELETED);
    writePieces(change.stored);
    body.list(change.parents, (_, parent) => {
      writeContent(body, parent.content);
      writePieces(parent);
    });
    body.hashes(change.drafts);
  });
  const writer = new Writer().list([...numbers.keys()], (list, container) => list.hex(container));
  return writer.fixed(body.result).hashes(manifest.abandoned).result;
}
