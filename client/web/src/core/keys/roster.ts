// A keyring entry with its sealed part opened.

import { type Bytes, VaultError } from "../api";
import { labelled } from "../crypto/labels";
import { verifies } from "../crypto/primitives";
import { enrolmentMessage } from "../format/chain";
import { type Entry, ZERO_HASH } from "../format/entry";
import { isCredential, type KeyringMember, type PasswordParameters, readKeyringBody } from "../format/keyring";
import { LIMITS } from "../format/limits";
import { decode, type Reader, Writer } from "../support/binary";
import { EMPTY, fromHex, type Hex, hex, utf8 } from "../support/bytes";
import { demand, FormatError, relayDamaged } from "../support/errors";
import type { MemberKeys } from "./member-keys";
import type { Sealer } from "./sealer";

/** What only members know of a member. */
export interface Details {
  readonly label: string;
  /** Its public HPKE key. */
  readonly recipient: Bytes;
  /** The member's own signature over `recipient`, so that no keyring's author can have its keys sent elsewhere. */
  readonly recipientProof: Bytes;
  readonly added: number;
  readonly credentialId: Bytes;
}

export type Seat = KeyringMember & Details;

export interface Roster {
  readonly seats: readonly Seat[];
  readonly passwords: PasswordParameters;
  readonly sealer: Sealer;
  /** The key of the epoch before. */
  readonly previousKey: Bytes | null;
}

export function checkedLabel(label: string): string {
  if (label !== "" && utf8(label).length <= LIMITS.label) return label;
  throw new VaultError("invalid_input", `A label or a device's name has 1 to ${LIMITS.label} bytes.`);
}

/** The seat of a new member. Its slot comes when the roster is signed. */
export async function newSeat(keys: MemberKeys, vault: Hex, label: string, added: number): Promise<Seat> {
  const { source } = keys;
  const recipient = (await keys.agreementKey()).publicKey;
  return {
    kind: source.kind,
    key: keys.key,
    slotHash: ZERO_HASH,
    enrolment: isCredential(source) ? hex(await keys.signing.sign(enrolmentMessage(vault))) : "",
    label: checkedLabel(label),
    recipient,
    recipientProof: await keys.signing.sign(recipientMessage(vault, recipient)),
    added,
    credentialId: source.kind === "passkey" ? source.credentialId : EMPTY,
  };
}

export function isVouchedFor(seat: Seat, vault: Hex): Promise<boolean> {
  return verifies(seat.key, seat.recipientProof, recipientMessage(vault, seat.recipient));
}

/** Opens a verified keyring entry with its epoch's key. */
export async function openRoster(entry: Entry, sealer: Sealer): Promise<Roster> {
  try {
    const { keyring, sealed } = decode(entry.body ?? EMPTY, readKeyringBody);
    demand((await sealer.commitment()) === keyring.commitment, "its key is wrong");
    const secrets = await sealer.open("keyring", entry.header.writeId, sealed, LIMITS.keyringBody);
    return decode(secrets, (reader) => {
      demand(reader.number() === keyring.members.length, "its sealed part does not fit it");
      const seats = keyring.members.map((member) => ({ ...member, ...readDetails(reader) }));
      const previousKey = reader.optional(() => reader.fixed(32));
      demand((previousKey !== null) === sealer.epoch > 1, "its sealed part does not fit it");
      return { seats, passwords: keyring.passwords, sealer, previousKey };
    });
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    throw relayDamaged(`keyring entry ${entry.header.sequence} cannot be read, as ${error.message}`);
  }
}

/** The plaintext of a keyring's sealed part. */
export function encodeSecrets(roster: Roster): Bytes {
  const writer = new Writer();
  writer.list(roster.seats, (_, seat) =>
    writer.text(seat.label).fixed(seat.recipient).fixed(seat.recipientProof).time(seat.added).bytes(seat.credentialId),
  );
  return writer.optional(roster.previousKey, (_, key) => writer.fixed(key)).result;
}

function readDetails(reader: Reader): Details {
  return {
    label: reader.text(LIMITS.label),
    recipient: reader.fixed(32),
    recipientProof: reader.fixed(64),
    added: reader.time(),
    credentialId: reader.bytes(LIMITS.credentialId),
  };
}

function recipientMessage(vault: Hex, recipient: Bytes): Bytes {
  return labelled("recipient", fromHex(vault), recipient);
}
