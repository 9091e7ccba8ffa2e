// The JSON records in which a slot holds the content key.

import type { Bytes } from "../api";
import { hpkeOpen, hpkeSeal, type KeyPair } from "../crypto/hpke";
import { aesKey, aesOpen, aesSeal, hkdf, type Random } from "../crypto/primitives";
import { LIMITS } from "../format/limits";
import { base64url, fromBase64url, fromHex, fromUtf8, hex, utf8 } from "../support/bytes";
import { demand, FormatError } from "../support/errors";

export type Fields = Readonly<Record<string, unknown>>;

/** Passkey Kit's profile. */
export interface PasskeyProfile {
  readonly relyingPartyId: string;
  readonly prfSalt: Bytes;
  readonly hkdfInfo: Bytes;
}

const IV_SIZE: number = 12;
const WRAPPED_SIZE: number = 48;

export function isHpkeRecord(record: Bytes): boolean {
  return "hpkeEncHex" in parse(record);
}

export async function wrapWithHpke(key: Bytes, recipient: Bytes, info: Bytes, random: Random): Promise<Bytes> {
  const { encapsulated, ciphertext } = await hpkeSeal(recipient, info, key, random);
  return utf8(JSON.stringify({ version: 1, hpkeEncHex: hex(encapsulated), wrappedKeyHex: hex(ciphertext) }));
}

export function unwrapWithHpke(record: Bytes, own: KeyPair, info: Bytes): Promise<Bytes> {
  const { hpkeEncHex, wrappedKeyHex } = exactly(parse(record), "hpkeEncHex", "wrappedKeyHex");
  return hpkeOpen(own, info, {
    encapsulated: hexField(hpkeEncHex, 32),
    ciphertext: hexField(wrappedKeyHex, WRAPPED_SIZE),
  });
}

/** For a password or a recovery code. `kdf` says how the key-encryption key came about. */
export function wrapWithKek(key: Bytes, kek: Bytes, kdf: Fields, random: Random): Promise<Bytes> {
  return wrap(key, kek, { kdf }, random);
}

export function unwrapWithKek(record: Bytes, kek: Bytes): Promise<Bytes> {
  return unwrap(exactly(parse(record), "kdf", "kekIvHex", "wrappedKeyHex"), kek);
}

export async function wrapWithPasskey(
  key: Bytes,
  output: Bytes,
  profile: PasskeyProfile,
  credentialId: Bytes,
  random: Random,
): Promise<Bytes> {
  const head = { profile: profileFields(profile), credentialId: base64url(credentialId) };
  return wrap(key, await hkdf(output, profile.hkdfInfo), head, random);
}

export async function unwrapWithPasskey(record: Bytes, output: Bytes, profile: PasskeyProfile): Promise<Bytes> {
  const fields = exactly(parse(record), "profile", "credentialId", "kekIvHex", "wrappedKeyHex");
  const stated = exactly(fields.profile, "relyingPartyId", "prfSalt", "hkdfInfo");
  const isOwn = Object.entries(profileFields(profile)).every(([name, value]) => (stated as Fields)[name] === value);
  demand(isOwn, "the record is of another profile");
  const id = typeof fields.credentialId === "string" ? fromBase64url(fields.credentialId) : null;
  demand(id !== null && id.length > 0 && id.length <= LIMITS.credentialId, "the credential's ID is malformed");
  return unwrap(fields, await hkdf(output, profile.hkdfInfo));
}

function profileFields({ relyingPartyId, prfSalt, hkdfInfo }: PasskeyProfile): Fields {
  return { version: 1, relyingPartyId, prfSalt: base64url(prfSalt), hkdfInfo: base64url(hkdfInfo) };
}

async function wrap(key: Bytes, kek: Bytes, head: Fields, random: Random): Promise<Bytes> {
  const iv = random(IV_SIZE);
  const wrapped = await aesSeal(await aesKey(kek), iv, key);
  return utf8(JSON.stringify({ version: 1, ...head, kekIvHex: hex(iv), wrappedKeyHex: hex(wrapped) }));
}

async function unwrap(fields: Record<"kekIvHex" | "wrappedKeyHex", unknown>, kek: Bytes): Promise<Bytes> {
  return aesOpen(await aesKey(kek), hexField(fields.kekIvHex, IV_SIZE), hexField(fields.wrappedKeyHex, WRAPPED_SIZE));
}

/** What is no JSON object has no fields. */
function parse(record: Bytes): object {
  try {
    return Object(JSON.parse(fromUtf8(record) ?? ""));
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

/** An object of version 1 that has just these other fields. */
function exactly<Name extends string>(value: unknown, ...names: Name[]): Record<Name, unknown> {
  const fields: Record<Name | "version", unknown> = Object(value);
  const fits = Object.keys(fields).length === names.length + 1 && names.every((name) => name in fields);
  demand(fits && fields.version === 1, "it is not a wrapped key of version 1");
  return fields;
}

function hexField(value: unknown, size: number): Bytes {
  if (typeof value === "string" && value.length === 2 * size && /^[0-9a-f]*$/.test(value)) return fromHex(value);
  throw new FormatError("a field of a wrapped key is malformed");
}
