// The rules by which one entry may follow another.

import type { Bytes } from "../api";
import { labelled } from "../crypto/labels";
import { hashOf, verifies } from "../crypto/primitives";
import { decode } from "../support/binary";
import { fromHex, type Hex } from "../support/bytes";
import { demand, FormatError, relayDamaged } from "../support/errors";
import { type Entry, headerHash, isSigned, type LogItem, type Position, ZERO_HASH } from "./entry";
import { findMember, isCredential, type Keyring, type KeyringMember, readKeyringBody, readPruneBody } from "./keyring";
import { LIMITS } from "./limits";

export interface PruneMark {
  readonly sequence: number;
  readonly cut: number;
}

/** All that is needed of a verified log to verify its next entry. */
export interface Chain {
  readonly vault: Hex;
  readonly head: Position;
  /** Entry 0 until there is a keyring. */
  readonly keyringEntry: Position;
  readonly keyring: Keyring;
  /** Devices that have left, and that the next keyring must remove. */
  readonly departed: readonly Hex[];
  readonly prune: PruneMark | null;
  readonly version: number;
}

export interface Step {
  readonly item: LogItem;
  /** The chain after it. */
  readonly chain: Chain;
}

/** What can be found out about an entry by itself, and so for many at once. */
interface Examined {
  readonly entry: Entry;
  readonly hash: Hex;
  readonly isSigned: boolean;
  readonly isIntact: boolean;
}

export function activeMember(chain: Chain, key: Hex): KeyringMember | undefined {
  return chain.departed.includes(key) ? undefined : findMember(chain.keyring, key);
}

export function enrolmentMessage(vault: Hex): Bytes {
  return labelled("enrolment", fromHex(vault));
}

export async function beginChain(genesis: Entry): Promise<Step> {
  const { header } = genesis;
  const { hash, isSigned, isIntact } = await examine(genesis, false);
  const isFirst = header.sequence === 0 && header.previous === ZERO_HASH && header.keyring === ZERO_HASH;
  const isEmpty = header.blobs.length === 0 && genesis.body?.length === 0;
  if (header.kind !== "genesis" || !isFirst || !isEmpty || !isSigned || !isIntact) {
    throw relayDamaged("entry 0 is not a valid start of a vault");
  }
  // Epoch 0 has no content key. It only lets the founder sign the first keyring.
  const keyring: Keyring = {
    epoch: 0,
    commitment: ZERO_HASH,
    passwords: { salt: "", memoryKiB: 0, passes: 0, lanes: 0, pbkdf2Rounds: 0 },
    members: [{ kind: "password", key: header.writer, slotHash: ZERO_HASH, enrolment: "" }],
  };
  const head = { sequence: 0, hash };
  return {
    item: { ...genesis, hash, epoch: 0 },
    chain: { vault: hash, head, keyringEntry: head, keyring, departed: [], prune: null, version: header.version },
  };
}

/** Verifies all of the entries, or throws `relay_damaged`. */
export async function extendChain(start: Chain, entries: readonly Entry[]): Promise<Step[]> {
  // The last entry's signature covers the hashes of the others, which is enough for changes that come as bare headers.
  const isVouchedFor = (entry: Entry, place: number): boolean =>
    entry.header.kind === "change" && entry.body === null && place < entries.length - 1;
  const steps: Step[] = [];
  let chain = start;
  for (const examined of await Promise.all(entries.map((entry, place) => examine(entry, isVouchedFor(entry, place))))) {
    try {
      chain = await append(chain, examined);
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      throw relayDamaged(`entry ${chain.head.sequence + 1} is refused, as ${error.message}`);
    }
    steps.push({ item: { ...examined.entry, hash: examined.hash, epoch: chain.keyring.epoch }, chain });
  }
  return steps;
}

async function examine(entry: Entry, isVouchedFor: boolean): Promise<Examined> {
  return {
    entry,
    hash: await headerHash(entry.header),
    isSigned: isVouchedFor || (await isSigned(entry.header)),
    isIntact: entry.body === null || (await hashOf(entry.body)) === entry.header.bodyHash,
  };
}

async function append(chain: Chain, examined: Examined): Promise<Chain> {
  const { header, body } = examined.entry;
  demand(header.sequence === chain.head.sequence + 1, "it is missing or out of order");
  demand(header.previous === chain.head.hash, "it does not follow from the entry before it");
  demand(header.version >= chain.version, "it has an older version than the entry before it");
  demand(header.keyring === chain.keyringEntry.hash, "it does not name the latest keyring");
  demand(header.kind !== "genesis" && (header.kind === "keyring" || chain.keyring.epoch > 0), "it is of a wrong kind");
  const writer = activeMember(chain, header.writer);
  demand(writer !== undefined, "its writer is no member");
  demand(
    isCredential(writer) === (header.kind === "keyring" || header.kind === "prune"),
    "its writer is of a wrong sort",
  );
  demand(header.kind === "leave" || writer.kind !== "read-only-device", "its writer is read-only");
  demand(examined.isSigned, "it has a wrong signature");
  demand((body?.length ?? 0) <= (header.kind === "keyring" ? LIMITS.keyringBody : LIMITS.body), "it is too long");
  demand(examined.isIntact, "its body was altered");

  const head = { sequence: header.sequence, hash: examined.hash };
  const next = { ...chain, head, version: header.version };
  if (header.kind === "change" || header.kind === "checkpoint") return next;
  demand(body !== null, "its body is missing");
  if (header.kind === "prune") {
    const { cut, keepLists } = decode(body, readPruneBody);
    demand(cut < chain.head.sequence, "it cuts past its checkpoint");
    demand(cut > (chain.prune?.cut ?? 0), "it cuts no further than the prune before it");
    demand(keepLists.join() === header.blobs.join(), "it does not add just its own lists of blobs");
    return { ...next, prune: { sequence: header.sequence, cut } };
  }
  demand(header.blobs.length === 0, "it names blobs");
  if (header.kind === "leave") {
    demand(body.length === 0, "it is a farewell with content");
    return { ...next, departed: [...chain.departed, header.writer] };
  }
  const { keyring } = decode(body, readKeyringBody);
  const hasReader = keyring.members.some((member) => member.kind === "read-only-device");
  demand(header.version > 1 || !hasReader, "it has a read-only device in version 1");
  await checkKeyring(chain, keyring, header.writer);
  return { ...next, keyring, keyringEntry: head, departed: [] };
}

async function checkKeyring(chain: Chain, next: Keyring, writer: Hex): Promise<void> {
  const { keyring } = chain;
  const keys = new Set(next.members.map((member) => member.key));
  demand(keys.size === next.members.length, "it lists a member twice");
  demand(next.members.some(isCredential), "it leaves no credential");
  demand(!chain.departed.some((key) => keys.has(key)), "it keeps a device that has left");
  if (next.epoch === keyring.epoch && next.epoch > 0) {
    demand(next.commitment === keyring.commitment, "it changes the content key within an epoch");
    demand(
      keyring.members.every((member) => keys.has(member.key)),
      "it removes a member without a new epoch",
    );
  } else {
    demand(next.epoch === keyring.epoch + 1, "it skips or repeats an epoch");
    demand(next.commitment !== keyring.commitment, "it starts an epoch with the old content key");
  }
  const hasFounder = next.members.some((member) => member.key === writer && isCredential(member));
  demand(keyring.epoch > 0 || hasFounder, "it leaves out the first credential");
  for (const member of next.members) {
    const known = keyring.epoch > 0 ? findMember(keyring, member.key) : undefined;
    if (known) {
      demand(known.kind === member.kind && known.enrolment === member.enrolment, "it alters a member");
    } else if (isCredential(member)) {
      const hasSigned = await verifies(member.key, fromHex(member.enrolment), enrolmentMessage(chain.vault));
      demand(hasSigned, "it adds a credential that did not sign for this vault");
    }
  }
}
