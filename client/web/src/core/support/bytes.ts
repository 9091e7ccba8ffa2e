import type { Bytes } from "../api";

/** Bytes in lower-case hexadecimal. Hashes, IDs and public keys are held so, since strings compare by value. */
export type Hex = string;

export const EMPTY: Bytes = new Uint8Array(0);

const encoder: TextEncoder = new TextEncoder();
const strictDecoder: TextDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const DIGITS: Bytes = utf8("0123456789abcdef");

export function utf8(text: string): Bytes {
  return encoder.encode(text);
}

/** Null unless the bytes are UTF-8. A byte order mark stays. */
export function fromUtf8(bytes: Bytes): string | null {
  try {
    return strictDecoder.decode(bytes);
  } catch (error) {
    if (error instanceof TypeError) return null;
    throw error;
  }
}

export function concat(parts: readonly Bytes[]): Bytes {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** Takes the same time wherever the two differ. */
export function equal(left: Bytes, right: Bytes): boolean {
  if (left.length !== right.length) return false;
  return left.reduce((difference, byte, place) => difference | (byte ^ (right[place] as number)), 0) === 0;
}

export function isZero(bytes: Bytes): boolean {
  return bytes.every((byte) => byte === 0);
}

/** Views of at most `size` bytes each. */
export function split(bytes: Bytes, size: number): Bytes[] {
  const count = Math.ceil(bytes.length / size);
  return Array.from({ length: count }, (_, number) => bytes.subarray(number * size, (number + 1) * size));
}

export function hex(bytes: Bytes): Hex {
  const letters: number[] = [];
  for (const byte of bytes) letters.push(DIGITS[byte >> 4] as number, DIGITS[byte & 15] as number);
  return String.fromCharCode(...letters);
}

/** The text must be hexadecimal. */
export function fromHex(text: Hex): Bytes {
  const digit = (place: number): number => (text.charCodeAt(place) & 15) + (text.charCodeAt(place) >> 6) * 9;
  const bytes = new Uint8Array(text.length >> 1);
  for (let place = 0; place < bytes.length; place++) bytes[place] = digit(2 * place) * 16 + digit(2 * place + 1);
  return bytes;
}

export function base64url(bytes: Bytes): string {
  const text = btoa(String.fromCharCode(...bytes));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Null unless the text is just what `base64url` would give. */
export function fromBase64url(text: string): Bytes | null {
  if (!/^[\w-]*$/.test(text) || text.length % 4 === 1) return null;
  const letters = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(letters, (letter) => letter.charCodeAt(0));
  return base64url(bytes) === text ? bytes : null;
}
