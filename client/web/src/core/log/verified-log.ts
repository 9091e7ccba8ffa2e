import { type Bytes, type Storage, VaultError } from "../api";
import { hashOf } from "../crypto/primitives";
import { activeMember, beginChain, type Chain, extendChain } from "../format/chain";
import { type Entry, type EntryKind, isSealed, type LogItem } from "../format/entry";
import { type KeyringMember, readKeyringBody } from "../format/keyring";
import type { MemberKeys } from "../keys/member-keys";
import { openRoster, type Roster } from "../keys/roster";
import { Sealer, type SealerTools } from "../keys/sealer";
import { ENTRIES_IN_PAGE, EntryPages } from "../store/entry-pages";
import { type Changes, json, requireJson } from "../store/records";
import { decode } from "../support/binary";
import { EMPTY, fromHex, type Hex, hex } from "../support/bytes";
import { relayDamaged, stateDamaged } from "../support/errors";

/** An entry that is no change. */
export interface Landmark {
  readonly sequence: number;
  readonly kind: EntryKind;
  readonly writer: Hex;
  readonly epoch: number;
}

interface State {
  readonly chain: Chain;
  /** Those of the latest keyring that the relay has given, by their hashes. */
  readonly slots: Readonly<Record<Hex, Hex>>;
  /** The content keys that have been learnt, from epoch 1 on. */
  readonly keys: readonly Hex[];
  readonly landmarks: readonly Landmark[];
  readonly isRevoked: boolean;
  /** The last entry whose change of members the user has been told of. */
  readonly announced: number;
  /** The last prune that has been carried out here. */
  readonly pruned: number;
}

/** For each blob in the vault, the entries that added it, in order. */
type Named = ReadonlyMap<Hex, readonly number[]>;

const STATE_KEY: string = "log";
const NAMED_KEY: string = "named-blobs";

export function blobRecordKey(hash: Hex): string {
  return `blobs/${hash}`;
}

export function credentialRefused(member: MemberKeys): VaultError {
  return new VaultError("credential_refused", `This ${member.noun} does not open the vault.`);
}

/** The log as far as this device has verified it, with the current slots and the keys. One change runs at a time. */
export class VerifiedLog {
  readonly entries: EntryPages;
  private readonly sealers: Map<number, Sealer> = new Map();

  private constructor(
    storage: Storage,
    readonly device: MemberKeys,
    private readonly tools: SealerTools,
    private state: State,
    private named: Named,
  ) {
    this.entries = new EntryPages(storage);
  }

  static async begin(storage: Storage, device: MemberKeys, tools: SealerTools, genesis: Entry): Promise<VerifiedLog> {
    const { chain, item } = await beginChain(genesis);
    const state = { chain, slots: {}, keys: [], landmarks: [], isRevoked: false, announced: 0, pruned: 0 };
    const log = new VerifiedLog(storage, device, tools, state, new Map());
    await log.commit({}, [item], new Map());
    return log;
  }

  static async load(storage: Storage, device: MemberKeys, tools: SealerTools): Promise<VerifiedLog> {
    const named = new Map(await requireJson<[Hex, number[]][]>(storage, NAMED_KEY));
    return new VerifiedLog(storage, device, tools, await requireJson(storage, STATE_KEY), named);
  }

  get chain(): Chain {
    return this.state.chain;
  }

  /** Whether this device has seen its own removal. */
  get isRevoked(): boolean {
    return this.state.isRevoked;
  }

  get isReadOnly(): boolean {
    return activeMember(this.chain, this.device.key)?.kind === "read-only-device";
  }

  get announced(): number {
    return this.state.announced;
  }

  get slots(): Map<Hex, Bytes> {
    return new Map(Object.entries(this.state.slots).map(([hash, slot]) => [hash, fromHex(slot)]));
  }

  get hasAllSlots(): boolean {
    return this.chain.keyring.members.every((member) => member.slotHash in this.state.slots);
  }

  /** The prunes that have not been carried out here. */
  get newPrunes(): Landmark[] {
    return this.landmarks("prune", this.state.pruned + 1);
  }

  landmarks(kind: EntryKind, from: number = 0): Landmark[] {
    return this.state.landmarks.filter((landmark) => landmark.kind === kind && landmark.sequence >= from);
  }

  /** Whether an entry up to this one added the blob, and no prune has dropped it. */
  hasBlob(hash: Hex, sequence: number = Number.POSITIVE_INFINITY): boolean {
    const first = this.named.get(hash)?.[0];
    return first !== undefined && first <= sequence;
  }

  /** Verifies the entries, and stores them with those of the slots that the keyring names. */
  async accept(entries: readonly Entry[], offeredSlots: readonly Bytes[] = []): Promise<void> {
    let { chain, isRevoked } = this.state;
    const landmarks = [...this.state.landmarks];
    const steps = await extendChain(chain, entries);
    const named = steps.some((step) => step.item.header.blobs.length > 0) ? new Map(this.named) : undefined;
    for (const step of steps) {
      const { sequence, kind, writer, blobs } = step.item.header;
      if (kind !== "change") landmarks.push({ sequence, kind, writer, epoch: step.item.epoch });
      for (const blob of blobs) named?.set(blob, [...(named.get(blob) ?? []), sequence]);
      if (activeMember(chain, this.device.key) && !activeMember(step.chain, this.device.key)) isRevoked = true;
      chain = step.chain;
    }
    const known = Object.entries(this.state.slots);
    for (const slot of offeredSlots) known.push([await hashOf(slot), hex(slot)]);
    const wanted = new Set(chain.keyring.members.map((member) => member.slotHash));
    const slots = Object.fromEntries(known.filter(([hash]) => wanted.has(hash)));
    const items = steps.map((step) => step.item);
    await this.commit({ chain, isRevoked, landmarks, slots }, items, named);
  }

  noteRevocation(): Promise<void> {
    return this.commit({ isRevoked: true });
  }

  noteAnnounced(sequence: number): Promise<void> {
    return this.commit({ announced: sequence });
  }

  /** Learns the keys of new epochs, through a member's slot. Each keyring holds the key before its own. */
  async learnKeys(member: MemberKeys = this.device): Promise<void> {
    const { chain, keys, slots } = this.state;
    if (keys.length >= chain.keyring.epoch) return;
    const listed = activeMember(chain, member.key);
    if (!listed) throw credentialRefused(member);
    const slot = slots[listed.slotHash];
    if (!slot) throw relayDamaged(`the wrapped key of this ${member.noun} is missing or altered`);
    let sealer = await member.open(fromHex(slot), chain.keyring, chain.vault, this.tools);
    const learnt: Hex[] = [];
    for (const { sequence, epoch } of this.landmarks("keyring").reverse()) {
      if (epoch !== sealer.epoch || epoch <= keys.length) continue;
      const { previousKey } = await openRoster(await this.entries.item(sequence), sealer);
      learnt.unshift(hex(sealer.key));
      if (!previousKey) break;
      sealer = sealer.sibling(epoch - 1, previousKey);
    }
    await this.commit({ keys: [...keys, ...learnt] });
  }

  sealer(epoch: number = this.chain.keyring.epoch): Sealer {
    const key = this.state.keys[epoch - 1];
    if (!key) throw stateDamaged(`it lacks the key of epoch ${epoch}`);
    const sealer = this.sealers.get(epoch) ?? new Sealer(this.chain.vault, epoch, fromHex(key), this.tools);
    this.sealers.set(epoch, sealer);
    return sealer;
  }

  /** The keyring entries whose keys have been learnt. */
  get readableKeyrings(): Landmark[] {
    return this.landmarks("keyring").filter(({ epoch }) => epoch <= this.state.keys.length);
  }

  /** Each member that there has ever been, once for each keyring that lists it. Any member can read as much. */
  async everyMember(): Promise<KeyringMember[]> {
    const members: KeyringMember[] = [];
    for (const { sequence } of this.landmarks("keyring")) {
      const { body } = await this.entries.item(sequence);
      members.push(...decode(body ?? EMPTY, readKeyringBody).keyring.members);
    }
    return members;
  }

  /** Of a keyring entry, by default the latest that can be read. */
  async roster(landmark: Landmark | undefined = this.readableKeyrings.at(-1)): Promise<Roster> {
    if (!landmark) throw stateDamaged("it has no keyring");
    return openRoster(await this.entries.item(landmark.sequence), this.sealer(landmark.epoch));
  }

  /** Takes what a prune does not keep out of the vault, and off this device. If it breaks off, it can be done again. */
  async carryOutPrune(sequence: number, cut: number, kept: ReadonlySet<Hex>): Promise<void> {
    for (let start = 0; start <= cut; start += ENTRIES_IN_PAGE) {
      const emptied: LogItem[] = [];
      for (let next = start; next <= Math.min(cut, start + ENTRIES_IN_PAGE - 1); next++) {
        const item = await this.entries.item(next);
        if (isSealed(item.header) && item.body) emptied.push({ ...item, body: null });
      }
      if (emptied.length > 0) await this.entries.put(emptied);
    }
    const named = new Map<Hex, readonly number[]>();
    const dropped: Changes = new Map();
    for (const [hash, adders] of this.named) {
      const left = kept.has(hash) ? adders : adders.filter((adder) => adder >= sequence);
      if (left.length > 0) named.set(hash, left);
      else dropped.set(blobRecordKey(hash), null);
    }
    await this.commit({ pruned: sequence }, [], named, dropped);
  }

  private async commit(
    update: Partial<State>,
    items: readonly LogItem[] = [],
    named?: Named,
    changes: Changes = new Map(),
  ): Promise<void> {
    const state = { ...this.state, ...update };
    changes.set(STATE_KEY, json(state));
    if (named) changes.set(NAMED_KEY, json([...named]));
    await this.entries.put(items, changes);
    this.state = state;
    this.named = named ?? this.named;
  }
}
