// RFC 9180 in base mode, for one message, with X25519, HKDF-SHA-256 and AES-256-GCM.

import type { Bytes } from "../api";
import { concat, EMPTY, fromHex, isZero, utf8 } from "../support/bytes";
import { demand } from "../support/errors";
import { aesKey, aesOpen, aesSeal, hkdfExpand, hmac, hmacKey, type Random, x25519 } from "./primitives";

const VERSION: Bytes = utf8("HPKE-v1");
const KEM: Bytes = concat([utf8("KEM"), fromHex("0020")]);
const SUITE: Bytes = concat([utf8("HPKE"), fromHex("002000010002")]);
/** HMAC fills a key up with zeros, so this equals the empty one, which Web Crypto refuses. */
const NO_SALT: Bytes = new Uint8Array(32);

export interface KeyPair {
  readonly secret: Bytes;
  readonly publicKey: Bytes;
}

export interface HpkeMessage {
  readonly encapsulated: Bytes;
  readonly ciphertext: Bytes;
}

export async function deriveKeyPair(material: Bytes): Promise<KeyPair> {
  const secret = await expand(KEM, await extract(KEM, NO_SALT, "dkp_prk", material), "sk", EMPTY, 32);
  return { secret, publicKey: await x25519(secret) };
}

export async function hpkeSeal(recipient: Bytes, info: Bytes, message: Bytes, random: Random): Promise<HpkeMessage> {
  const { secret, publicKey: encapsulated } = await deriveKeyPair(random(32));
  const { key, nonce } = await schedule(await x25519(secret, recipient), encapsulated, recipient, info);
  return { encapsulated, ciphertext: await aesSeal(key, nonce, message) };
}

export async function hpkeOpen(own: KeyPair, info: Bytes, message: HpkeMessage, aad: Bytes = EMPTY): Promise<Bytes> {
  const agreed = await x25519(own.secret, message.encapsulated);
  const { key, nonce } = await schedule(agreed, message.encapsulated, own.publicKey, info);
  return aesOpen(key, nonce, message.ciphertext, aad);
}

async function schedule(
  agreed: Bytes,
  encapsulated: Bytes,
  recipient: Bytes,
  info: Bytes,
): Promise<{ key: CryptoKey; nonce: Bytes }> {
  demand(!isZero(agreed), "a public key is of low order");
  const extracted = await extract(KEM, NO_SALT, "eae_prk", agreed);
  const shared = await expand(KEM, extracted, "shared_secret", concat([encapsulated, recipient]), 32);
  const context = concat([
    Uint8Array.of(0),
    await extract(SUITE, NO_SALT, "psk_id_hash", EMPTY),
    await extract(SUITE, NO_SALT, "info_hash", info),
  ]);
  const secret = await extract(SUITE, shared, "secret", EMPTY);
  return {
    key: await aesKey(await expand(SUITE, secret, "key", context, 32)),
    nonce: await expand(SUITE, secret, "base_nonce", context, 12),
  };
}

async function extract(suite: Bytes, salt: Bytes, label: string, material: Bytes): Promise<Bytes> {
  return hmac(await hmacKey(salt, "SHA-256"), concat([VERSION, suite, utf8(label), material]));
}

async function expand(suite: Bytes, key: Bytes, label: string, info: Bytes, size: number): Promise<Bytes> {
  const labelledInfo = concat([Uint8Array.of(0, size), VERSION, suite, utf8(label), info]);
  return hkdfExpand(await hmacKey(key, "SHA-256"), labelledInfo, size);
}
