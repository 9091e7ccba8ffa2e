import type { Bytes, Platform } from "../api";
import { Cobblestone } from "../crypto/cobblestone";
import { derive, labelled } from "../crypto/labels";
import { hashOf } from "../crypto/primitives";
import type { BlobReference } from "../format/places";
import { Reader, Writer } from "../support/binary";
import { fromHex, type Hex, hex, isZero } from "../support/bytes";
import { demand } from "../support/errors";

export type Purpose = "change" | "checkpoint" | "blob" | "keyring";
export type SealerTools = Pick<Platform, "wasm" | "random">;

const SMALLEST_ENVELOPE: number = 1024;

/** One epoch's content key, and everything that is sealed under it. It reads zstd, and writes none. */
export class Sealer {
  private readonly ciphers: Map<Purpose, Promise<Cobblestone>> = new Map();

  constructor(
    readonly vault: Hex,
    readonly epoch: number,
    readonly key: Bytes,
    private readonly tools: SealerTools,
  ) {}

  /** The sealer of another epoch of this vault. */
  sibling(epoch: number, key: Bytes): Sealer {
    return new Sealer(this.vault, epoch, key, this.tools);
  }

  async commitment(): Promise<Hex> {
    return hex(await derive(this.key, "commitment", fromHex(this.vault), this.epoch));
  }

  async seal(purpose: Purpose, id: Hex, data: Bytes): Promise<Bytes> {
    const head = new Writer().flag(false).number(data.length).number(data.length).result;
    const envelope = new Uint8Array(paddedSize(head.length + data.length));
    envelope.set(head);
    envelope.set(data, head.length);
    return (await this.cipher(purpose)).seal(this.context(purpose, id), envelope, this.tools.random);
  }

  /** Never gives more than `limit` bytes, whatever the compressed data claims. */
  async open(purpose: Purpose, id: Hex, sealed: Bytes, limit: number): Promise<Bytes> {
    const reader = new Reader(await (await this.cipher(purpose)).open(this.context(purpose, id), sealed));
    const isCompressed = reader.flag();
    const size = reader.number(limit);
    const stored = reader.bytes();
    demand(isZero(reader.fixed(reader.remaining)), "the padding is not zero");
    const data = isCompressed ? await this.tools.wasm.unzstd(stored, size) : stored;
    demand(data !== null && data.length === size, "the data does not have the size that it states");
    return data;
  }

  async sealBlob(data: Bytes): Promise<{ blob: BlobReference; sealed: Bytes }> {
    const id = hex(this.tools.random(16));
    const sealed = await this.seal("blob", id, data);
    return { blob: { hash: await hashOf(sealed), id, epoch: this.epoch, size: data.length }, sealed };
  }

  async openBlob(blob: BlobReference, sealed: Bytes): Promise<Bytes> {
    const data = await this.open("blob", blob.id, sealed, blob.size);
    demand(data.length === blob.size, "a blob is shorter than its reference says");
    return data;
  }

  private cipher(purpose: Purpose): Promise<Cobblestone> {
    const cipher = this.ciphers.get(purpose) ?? derive(this.key, `${purpose}-key`).then(Cobblestone.under);
    this.ciphers.set(purpose, cipher);
    return cipher;
  }

  private context(purpose: Purpose, id: Hex): Bytes {
    return labelled(purpose, fromHex(this.vault), this.epoch, fromHex(id));
  }
}

/** Padmé: only the top few bits of a size are left. */
export function paddedSize(size: number): number {
  if (size <= SMALLEST_ENVELOPE) return SMALLEST_ENVELOPE;
  const log2 = (value: number): number => 31 - Math.clz32(value);
  const step = 2 ** (log2(size) - log2(log2(size)) - 1);
  return Math.ceil(size / step) * step;
}
