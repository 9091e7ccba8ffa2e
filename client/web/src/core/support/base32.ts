// Crockford's alphabet, with the highest bit first and no padding.

import type { Bytes } from "../api";

const ALPHABET: string = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

export function base32(bytes: Bytes): string {
  const bits = Array.from(bytes, (byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{1,5}/g, (group) => ALPHABET.charAt(Number.parseInt(group.padEnd(5, "0"), 2)));
}

/** Null unless the text is just what `base32` would give. */
export function fromBase32(text: string): Bytes | null {
  const digits = Array.from(text, (letter) => ALPHABET.indexOf(letter));
  if (digits.includes(-1)) return null;
  const bits = digits.map((digit) => digit.toString(2).padStart(5, "0")).join("");
  const bytes = Uint8Array.from(bits.match(/.{8}/g) ?? [], (group) => Number.parseInt(group, 2));
  return base32(bytes) === text ? bytes : null;
}
