// Web Crypto, in the shapes that the formats use.

import type { Bytes } from "../api";
import { concat, EMPTY, fromBase64url, fromHex, type Hex, hex } from "../support/bytes";
import { demand, FormatError } from "../support/errors";

export type Random = (count: number) => Bytes;

export const TAG_SIZE: number = 16;

/** What precedes a raw private key in PKCS #8, the only form in which Web Crypto takes one without its public key. */
const ED25519_PREFIX: Bytes = fromHex("302e020100300506032b657004220420");
const X25519_PREFIX: Bytes = fromHex("302e020100300506032b656e04220420");
const X25519_BASE_POINT: Bytes = fromHex("09".padEnd(64, "0"));

export async function sha256(data: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", data));
}

export async function hashOf(data: Bytes): Promise<Hex> {
  return hex(await sha256(data));
}

export async function hkdf(secret: Bytes, info: Bytes, size: number = 32, salt: Bytes = EMPTY): Promise<Bytes> {
  const key = await crypto.subtle.importKey("raw", secret, "HKDF", false, ["deriveBits"]);
  return new Uint8Array(await crypto.subtle.deriveBits({ name: "HKDF", hash: "SHA-256", salt, info }, key, size * 8));
}

export function hmacKey(key: Bytes, hash: "SHA-256" | "SHA-512"): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", key, { name: "HMAC", hash }, false, ["sign"]);
}

export async function hmac(key: CryptoKey, data: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, data));
}

/** HKDF-Expand by itself, which Web Crypto does not offer. */
export async function hkdfExpand(key: CryptoKey, info: Bytes, size: number): Promise<Bytes> {
  let output = EMPTY;
  let block = EMPTY;
  for (let counter = 1; output.length < size; counter++) {
    block = await hmac(key, concat([block, info, Uint8Array.of(counter)]));
    output = concat([output, block]);
  }
  return output.slice(0, size);
}

export async function pbkdf2(password: Bytes, salt: Bytes, iterations: number, size: number = 32): Promise<Bytes> {
  const key = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"]);
  const algorithm = { name: "PBKDF2", hash: "SHA-256", salt, iterations };
  return new Uint8Array(await crypto.subtle.deriveBits(algorithm, key, size * 8));
}

export function aesKey(key: Bytes): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", key, "AES-GCM", false, ["encrypt", "decrypt"]);
}

export async function aesSeal(key: CryptoKey, iv: Bytes, message: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, message));
}

export async function aesOpen(key: CryptoKey, iv: Bytes, sealed: Bytes, additionalData: Bytes = EMPTY): Promise<Bytes> {
  demand(sealed.length >= TAG_SIZE, "it is cut short");
  try {
    return new Uint8Array(await crypto.subtle.decrypt({ name: "AES-GCM", iv, additionalData }, key, sealed));
  } catch (error) {
    throw isAboutData(error) ? new FormatError("it is not authentic") : error;
  }
}

export interface SigningKey {
  readonly publicKey: Hex;
  sign(message: Bytes): Promise<Bytes>;
}

export async function signingKey(seed: Bytes): Promise<SigningKey> {
  const key = await crypto.subtle.importKey("pkcs8", concat([ED25519_PREFIX, seed]), "Ed25519", true, ["sign"]);
  const publicKey = fromBase64url((await crypto.subtle.exportKey("jwk", key)).x ?? "");
  if (publicKey?.length !== 32) throw new DOMException("Ed25519 gives no public key", "NotSupportedError");
  return {
    publicKey: hex(publicKey),
    sign: async (message) => new Uint8Array(await crypto.subtle.sign("Ed25519", key, message)),
  };
}

export async function verifies(publicKey: Hex, signature: Bytes, message: Bytes): Promise<boolean> {
  try {
    const key = await crypto.subtle.importKey("raw", fromHex(publicKey), "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", key, signature, message);
  } catch (error) {
    if (isAboutData(error)) return false;
    throw error;
  }
}

export async function x25519(secret: Bytes, publicKey: Bytes = X25519_BASE_POINT): Promise<Bytes> {
  const own = await crypto.subtle.importKey("pkcs8", concat([X25519_PREFIX, secret]), "X25519", false, ["deriveBits"]);
  try {
    const other = await crypto.subtle.importKey("raw", publicKey, "X25519", false, []);
    return new Uint8Array(await crypto.subtle.deriveBits({ name: "X25519", public: other }, own, 256));
  } catch (error) {
    throw isAboutData(error) ? new FormatError("a public key is of low order") : error;
  }
}

/** Any other failure is the browser's, and must not be held against whoever wrote the data. */
function isAboutData(error: unknown): boolean {
  return error instanceof Error && (error.name === "OperationError" || error.name === "DataError");
}
