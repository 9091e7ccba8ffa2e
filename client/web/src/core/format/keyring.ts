// The clear bodies: a keyring's and a prune's.

import type { Argon2Costs, Bytes } from "../api";
import { type Reader, Writer } from "../support/binary";
import { type Hex, hex } from "../support/bytes";
import { demand } from "../support/errors";
import { LIMITS } from "./limits";

const KINDS = ["device", "password", "recovery-code", "passkey", "read-only-device"] as const;
export type MemberKind = (typeof KINDS)[number];

export interface KeyringMember {
  readonly kind: MemberKind;
  readonly key: Hex;
  readonly slotHash: Hex;
  /** A credential's signature over the vault's ID. Empty for a device. */
  readonly enrolment: Hex;
}

export interface PasswordParameters extends Argon2Costs {
  readonly salt: Hex;
  readonly pbkdf2Rounds: number;
}

export interface Keyring {
  readonly epoch: number;
  readonly commitment: Hex;
  readonly passwords: PasswordParameters;
  readonly members: readonly KeyringMember[];
}

export interface KeyringBody {
  readonly keyring: Keyring;
  readonly sealed: Bytes;
}

export interface PruneBody {
  readonly cut: number;
  readonly keepLists: readonly Hex[];
}

export function isCredential({ kind }: { readonly kind: MemberKind }): boolean {
  return kind !== "device" && kind !== "read-only-device";
}

export function findMember(keyring: Keyring, key: Hex): KeyringMember | undefined {
  return keyring.members.find((member) => member.key === key);
}

export function readPasswords(reader: Reader): PasswordParameters {
  return {
    salt: reader.id(),
    memoryKiB: reader.number(),
    passes: reader.number(),
    lanes: reader.number(),
    pbkdf2Rounds: reader.number(),
  };
}

export function writePasswords(writer: Writer, passwords: PasswordParameters): void {
  writer.hex(passwords.salt).number(passwords.memoryKiB).number(passwords.passes).number(passwords.lanes);
  writer.number(passwords.pbkdf2Rounds);
}

function readMember(reader: Reader): KeyringMember {
  const kind = KINDS[reader.byte()];
  demand(kind !== undefined, "a member is of no known kind");
  const signatureSize = isCredential({ kind }) ? 64 : 0;
  return { kind, key: reader.hash(), slotHash: reader.hash(), enrolment: hex(reader.fixed(signatureSize)) };
}

export function readKeyringBody(reader: Reader): KeyringBody {
  const keyring = {
    epoch: reader.number(),
    commitment: reader.hash(),
    passwords: readPasswords(reader),
    members: reader.list(readMember, LIMITS.members),
  };
  return { keyring, sealed: reader.bytes() };
}

export function encodeKeyringBody({ keyring, sealed }: KeyringBody): Bytes {
  const writer = new Writer().number(keyring.epoch).hex(keyring.commitment);
  writePasswords(writer, keyring.passwords);
  writer.list(keyring.members, (_, member) =>
    writer.byte(KINDS.indexOf(member.kind)).hex(member.key).hex(member.slotHash).hex(member.enrolment),
  );
  return writer.bytes(sealed).result;
}

export function readPruneBody(reader: Reader): PruneBody {
  return { cut: reader.number(), keepLists: reader.hashes(LIMITS.blobsInEntry) };
}
