import { VaultError } from "../api";
import { hashOf } from "../crypto/primitives";
import { activeMember, extendChain } from "../format/chain";
import { isSealed, type LogItem, ZERO_HASH } from "../format/entry";
import type { LogPage, RelayClient } from "../relay/client";
import { LARGEST_NUMBER } from "../support/binary";
import { relayDamaged, revoked } from "../support/errors";
import type { VerifiedLog } from "./verified-log";

/** The relay's log is a shorter part of this device's. */
export class Rollback extends VaultError {
  constructor(
    readonly relayHead: number,
    ownHead: number,
  ) {
    super(
      "relay_forked",
      `The relay has lost entries ${relayHead + 1} to ${ownHead}, as after a restore from a backup. No note was ` +
        "changed. Sync a Linux device that has them, and it will send them again.",
    );
  }
}

/** Extends the verified log from the relay. No note changes here, and nothing is sent. */
export class LogFetcher {
  constructor(
    readonly log: VerifiedLog,
    readonly client: RelayClient,
    private readonly onProgress: (done: number, total: number) => void = () => undefined,
  ) {}

  /**
   * Reads and verifies the log up to the relay's head.
   *
   * @param withBodies False for a new device, which does not know yet which bodies a checkpoint will spare it.
   */
  async fetch(withBodies: boolean): Promise<void> {
    const { log, client } = this;
    while (true) {
      if (log.isRevoked) throw revoked();
      const page = await client.readLog({
        from: log.chain.head.sequence + 1,
        bodiesFrom: withBodies ? 0 : LARGEST_NUMBER,
        slotsHeld: log.hasAllSlots ? log.chain.keyringEntry.hash : ZERO_HASH,
      });
      await this.requireSameHistory(page);
      if (client.isFormerMember) return this.proveRemoval(page);
      if (page.head.sequence < log.chain.head.sequence) throw new Rollback(page.head.sequence, log.chain.head.sequence);
      if (page.entries.length > 0 || page.slots.length > 0) await log.accept(page.entries, page.slots);
      if (log.isRevoked) throw revoked();
      const { head } = log.chain;
      if (head.sequence === page.head.sequence && head.hash === page.head.hash) return;
      if (page.entries.length === 0 || head.sequence >= page.head.sequence) {
        throw relayDamaged("its entries do not lead to the head that it claims");
      }
      this.onProgress(head.sequence, page.head.sequence);
    }
  }

  /** The verified entries from `first` to `last`, with every body that the relay gives. */
  async withBodies(first: number, last: number): Promise<LogItem[]> {
    const items: LogItem[] = [];
    let askedThrough = -1;
    for (let sequence = first; sequence <= last; sequence++) {
      let item = await this.log.entries.item(sequence);
      if (isSealed(item.header) && !item.body && sequence > askedThrough) {
        askedThrough = await this.fetchBodies(sequence, last);
        item = await this.log.entries.item(sequence);
      }
      items.push(item);
    }
    return items;
  }

  /** Asks for one page, and returns the last entry that need not be asked for again. */
  private async fetchBodies(from: number, last: number): Promise<number> {
    const { chain, entries } = this.log;
    const page = await this.client.readLog({ from, bodiesFrom: 0, slotsHeld: chain.keyringEntry.hash });
    const offered = page.entries.slice(0, chain.head.sequence - from + 1);
    const filled = await Promise.all(
      offered.map(async ({ body }, place) => {
        const item = await entries.item(from + place);
        return body && !item.body && (await hashOf(body)) === item.header.bodyHash ? [{ ...item, body }] : [];
      }),
    );
    await entries.put(filled.flat());
    return offered.length > 0 ? from + offered.length - 1 : last;
  }

  private async requireSameHistory(page: LogPage): Promise<void> {
    const { vault, head } = this.log.chain;
    if (page.vault !== vault) throw forked("The relay holds a different vault under this account's name.");
    const first = page.entries[0]?.header;
    const agrees =
      page.head.sequence <= head.sequence
        ? (await this.log.entries.item(page.head.sequence)).hash === page.head.hash
        : first?.sequence !== head.sequence + 1 || first.previous === head.hash;
    if (!agrees) throw forked("The relay's history differs from the one that this device has verified.");
  }

  /** The relay says that this member was removed. Only the signed entries can make that true. */
  private async proveRemoval(first: LogPage): Promise<never> {
    const { log, client } = this;
    if (client.signer.publicKey !== log.device.key) {
      throw new VaultError("credential_refused", "This credential has been removed from the vault. Use another one.");
    }
    let { chain } = log;
    for (let page = first; page.entries.length > 0; ) {
      for (const step of await extendChain(chain, page.entries)) {
        chain = step.chain;
        if (activeMember(chain, log.device.key)) continue;
        await log.noteRevocation();
        throw revoked();
      }
      page = await client.readLog({ from: chain.head.sequence + 1, bodiesFrom: 0, slotsHeld: ZERO_HASH });
    }
    client.logOut();
    throw relayDamaged("it says that this device was revoked, but shows no signed revocation");
  }
}

function forked(finding: string): VaultError {
  return new VaultError("relay_forked", `${finding} No note was changed. Repair on a Linux device.`);
}
