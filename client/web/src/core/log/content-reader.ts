import type { Bytes, Wasm } from "../api";
import { hashOf } from "../crypto/primitives";
import { blobOf, type Container, type Difference, holderOf, type Piece, type Stored } from "../format/places";
import type { Content } from "../format/version";
import { EMPTY } from "../support/bytes";
import { demand, Unavailable } from "../support/errors";
import { batches } from "../support/tasks";
import { type BlobSource, PREFETCH_BYTES } from "./blob-source";

/** Reads contents from their places, and checks them. `FormatError` blames the writer, and `Unavailable` the relay. */
export class ContentReader {
  /** @param data Of the entry that cites the contents. */
  constructor(
    readonly blobs: BlobSource,
    private readonly wasm: Wasm,
    private readonly data: Bytes = EMPTY,
  ) {}

  /** All that a container holds, or for a difference all that holds its patch. */
  async open(container: Container): Promise<Bytes> {
    const holder = holderOf(container);
    if (holder.type === "nowhere") throw new Unavailable("the device that last wrote this attachment did not have it");
    return holder.type === "entry" ? this.data : this.blobs.open(holder.blob);
  }

  /** A content that is no difference. */
  async whole({ content, pieces }: Stored): Promise<Bytes> {
    const whole = new Uint8Array(content.size);
    let offset = 0;
    await this.eachPiece(pieces, (bytes) => {
      whole.set(bytes, offset);
      offset += bytes.length;
    });
    return pieces.length > 1 ? checked(whole, content) : whole;
  }

  /** Checks the pieces, and holds few in memory at a time. */
  async eachPiece(pieces: readonly Piece[], visit: (bytes: Bytes) => void): Promise<void> {
    for (const batch of batches(pieces, PREFETCH_BYTES / 2, (piece) => piece.content.size)) {
      await this.blobs.prefetch(batch.flatMap((piece) => blobOf(piece.container) ?? []));
      for (const piece of batch) visit(await pieceIn(await this.open(piece.container), piece));
    }
  }

  async result(difference: Difference, base: Bytes): Promise<Bytes> {
    const patch = slice(await this.open(difference), difference.offset, difference.size);
    const text = await this.wasm.unzstd(patch, difference.result.size, base);
    demand(text !== null, "a patch does not fit its base");
    return checked(text, difference.result);
  }
}

/** A view of the container's data. */
export async function pieceIn(data: Bytes, piece: Piece): Promise<Bytes> {
  return checked(slice(data, piece.offset, piece.content.size), piece.content);
}

function slice(data: Bytes, offset: number, size: number): Bytes {
  demand(offset + size <= data.length, "a piece lies outside its container");
  return data.subarray(offset, offset + size);
}

async function checked(bytes: Bytes, content: Content): Promise<Bytes> {
  demand((await hashOf(bytes)) === content.hash, "a content has a wrong hash");
  return bytes;
}
