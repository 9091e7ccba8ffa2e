import type { Bytes } from "../api";
import { hashOf } from "../crypto/primitives";
import type { Chain } from "../format/chain";
import { type Entry, signEntry } from "../format/entry";
import { encodeKeyringBody, isCredential, type KeyringMember } from "../format/keyring";
import { type Hex, hex } from "../support/bytes";
import { absentSlot, type MemberKeys } from "./member-keys";
import { isHpkeRecord } from "./records";
import { encodeSecrets, type Roster } from "./roster";
import type { SealerTools } from "./sealer";

export interface SignedKeyring {
  readonly entry: Entry;
  readonly slots: readonly Bytes[];
}

export interface Signing {
  readonly after: Chain;
  readonly signer: MemberKeys;
  /** Members besides the signer whose secrets are at hand. */
  readonly present: readonly MemberKeys[];
  /** The slots so far, by their hashes. */
  readonly held: ReadonlyMap<Hex, Bytes>;
}

/** Makes the keyring entry that follows a chain, and all of its slots. */
export async function signKeyring(roster: Roster, signing: Signing, tools: SealerTools): Promise<SignedKeyring> {
  const { sealer, passwords } = roster;
  const { after, signer, present, held } = signing;
  const members: KeyringMember[] = [];
  const keyring = { epoch: sealer.epoch, commitment: await sealer.commitment(), passwords, members };
  const slots: Bytes[] = [];
  for (const seat of roster.seats) {
    let slot = sealer.epoch === after.keyring.epoch ? held.get(seat.slotHash) : undefined;
    const keys = [signer, ...present].find((member) => member.key === seat.key);
    if (keys && (!slot || (isCredential(seat) && isHpkeRecord(slot)))) {
      slot = await keys.slot(sealer, tools.random);
      // The relay hears of a credential only once it has been seen to give the key back.
      await keys.open(slot, keyring, sealer.vault, tools);
    }
    slot ??= await absentSlot(sealer, seat.key, seat.recipient, tools.random);
    members.push({ ...seat, slotHash: await hashOf(slot) });
    slots.push(slot);
  }
  const writeId = hex(tools.random(16));
  const body = encodeKeyringBody({ keyring, sealed: await sealer.seal("keyring", writeId, encodeSecrets(roster)) });
  return { entry: await signEntry({ kind: "keyring", writeId, body, blobs: [] }, after, signer.signing), slots };
}
