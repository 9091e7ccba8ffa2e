import type { Bytes } from "../api";
import { concat, EMPTY, equal, split, utf8 } from "../support/bytes";
import { demand } from "../support/errors";
import { aesKey, aesOpen, aesSeal, hkdfExpand, hmacKey, type Random, TAG_SIZE } from "./primitives";

const INFO: Bytes = utf8("c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\0");
const SALT_SIZE: number = 24;
const HEADER_SIZE: number = SALT_SIZE + 32;
const CHUNK_SIZE: number = 16_384;

interface MessageKeys {
  readonly key: CryptoKey;
  readonly baseNonce: Bytes;
  readonly commitment: Bytes;
}

/** Cobblestone-256, of c2sp.org/chunked-encryption, under one key. */
export class Cobblestone {
  private constructor(private readonly key: CryptoKey) {}

  static async under(key: Bytes): Promise<Cobblestone> {
    demand(key.length === 32, "a key has 32 bytes");
    return new Cobblestone(await hmacKey(key, "SHA-512"));
  }

  async seal(context: Bytes, message: Bytes, random: Random): Promise<Bytes> {
    const salt = random(SALT_SIZE);
    const { key, baseNonce, commitment } = await this.expand(salt, context);
    const chunks = split(message, CHUNK_SIZE);
    if (message.length % CHUNK_SIZE === 0) chunks.push(EMPTY);
    const sealed = await Promise.all(chunks.map((chunk, number) => aesSeal(key, nonce(baseNonce, number), chunk)));
    return concat([salt, commitment, ...sealed]);
  }

  async open(context: Bytes, sealed: Bytes): Promise<Bytes> {
    demand(sealed.length >= HEADER_SIZE, "it is cut short");
    const { key, baseNonce, commitment } = await this.expand(sealed.subarray(0, SALT_SIZE), context);
    demand(equal(commitment, sealed.subarray(SALT_SIZE, HEADER_SIZE)), "it is sealed under another key or context");
    const payload = sealed.subarray(HEADER_SIZE);
    demand(payload.length % (CHUNK_SIZE + TAG_SIZE) >= TAG_SIZE, "it is cut short");
    const chunks = split(payload, CHUNK_SIZE + TAG_SIZE);
    return concat(await Promise.all(chunks.map((chunk, number) => aesOpen(key, nonce(baseNonce, number), chunk))));
  }

  private async expand(salt: Bytes, context: Bytes): Promise<MessageKeys> {
    const output = await hkdfExpand(this.key, concat([INFO, salt, context]), 76);
    return { key: await aesKey(output.slice(0, 32)), baseNonce: output.slice(32, 44), commitment: output.slice(44) };
  }
}

/** No array has 2^32 chunks, so only the last four bytes change. */
function nonce(base: Bytes, chunk: number): Bytes {
  const result = base.slice();
  const view = new DataView(result.buffer);
  view.setUint32(8, view.getUint32(8) ^ chunk);
  return result;
}
