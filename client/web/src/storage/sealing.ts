import type { Bytes } from "../core/api";

const NONCE_SIZE: number = 12;

function parameters(nonce: Bytes, name: string): AesGcmParams {
  return { name: "AES-GCM", iv: nonce, additionalData: new TextEncoder().encode(name) };
}

export interface Sealed {
  readonly nonce: Bytes;
  readonly data: ArrayBuffer;
}

/** AES-256-GCM with a random nonce. The result opens only under the same name. */
export async function seal(key: CryptoKey, name: string, value: Bytes): Promise<Sealed> {
  const nonce = crypto.getRandomValues(new Uint8Array(NONCE_SIZE));
  return { nonce, data: await crypto.subtle.encrypt(parameters(nonce, name), key, value) };
}

/** Null if the key, the name or the bytes are not those that were sealed. */
export async function unseal(key: CryptoKey, name: string, sealed: Sealed): Promise<Bytes | null> {
  try {
    return new Uint8Array(await crypto.subtle.decrypt(parameters(sealed.nonce, name), key, sealed.data));
  } catch {
    return null;
  }
}
