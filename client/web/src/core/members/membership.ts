import { VaultError } from "../api";
import { activeMember } from "../format/chain";
import { type Entry, headerHash, signEntry } from "../format/entry";
import { isCredential } from "../format/keyring";
import { LIMITS } from "../format/limits";
import { signKeyring } from "../keys/keyring-signer";
import { type MemberKeys, memberId } from "../keys/member-keys";
import { isVouchedFor, type Roster, type Seat } from "../keys/roster";
import type { SealerTools } from "../keys/sealer";
import type { LogFetcher } from "../log/log-fetcher";
import { credentialRefused } from "../log/verified-log";
import { EMPTY, hex } from "../support/bytes";
import { hasCode } from "../support/errors";
import type { Reporter } from "../sync/context";
import { racing } from "../sync/race";

export interface MemberChange {
  /** The credential that signs it. */
  readonly signer: MemberKeys;
  readonly adding?: Seat;
  /** The new member's keys, if they are at hand. */
  readonly present?: MemberKeys;
  /** A member's signing key. */
  readonly removing?: string;
  /** Starts a new epoch even if nobody is removed. */
  readonly rotates?: boolean;
  /** Runs on each log that the change is tried on, and may refuse it. */
  readonly check?: () => Promise<void>;
}

/** Changes who belongs to the vault. */
export class Membership {
  constructor(
    private readonly fetcher: LogFetcher,
    private readonly tools: SealerTools,
    private readonly reporter: Reporter,
  ) {}

  /** Appends a keyring entry. If another device gets in first, the change is made again on the keyring that won. */
  async change(change: MemberChange): Promise<void> {
    const { log, client } = this.fetcher;
    const { signer, present } = change;
    const sent: Entry[] = [];
    let wasUnanswered = false;
    await racing(this.tools.random, async () => {
      await this.fetcher.fetch(false);
      for (const entry of sent) if (await this.hasArrived(entry)) return true;
      const signing = { after: log.chain, signer, present: present ? [present] : [], held: log.slots };
      const { entry, slots } = await signKeyring(await this.next(change), signing, this.tools);
      sent.push(entry);
      try {
        await client.append(entry, slots);
      } catch (error) {
        if (wasUnanswered || !hasCode(error, "unreachable")) throw error;
        // The entry may have arrived. The log will tell.
        wasUnanswered = true;
        return false;
      }
      const wasUpToDate = log.announced >= log.chain.keyringEntry.sequence && log.chain.departed.length === 0;
      await log.accept([entry], slots);
      if (wasUpToDate) await log.noteAnnounced(entry.header.sequence);
      return true;
    });
    await log.learnKeys(signer.key === change.removing ? log.device : signer);
  }

  /** Tells the vault that this device has left, which ends its access. */
  async leave(): Promise<void> {
    const { log, client } = this.fetcher;
    await racing(this.tools.random, async () => {
      await this.fetcher.fetch(false);
      const draft = { kind: "leave", writeId: hex(this.tools.random(16)), body: EMPTY, blobs: [] } as const;
      const entry = await signEntry(draft, log.chain, log.device.signing);
      await client.append(entry);
      await log.accept([entry]);
      return true;
    });
  }

  private async hasArrived({ header }: Entry): Promise<boolean> {
    const { chain, entries } = this.fetcher.log;
    return (
      header.sequence <= chain.head.sequence &&
      (await entries.item(header.sequence)).hash === (await headerHash(header))
    );
  }

  /** The keyring with the change made, under a new content key if that is called for. */
  private async next({ signer, adding, removing, rotates, check }: MemberChange): Promise<Roster> {
    const { log } = this.fetcher;
    await check?.();
    const listed = activeMember(log.chain, signer.key);
    if (!listed || !isCredential(listed)) throw credentialRefused(signer);
    await log.learnKeys(activeMember(log.chain, log.device.key) ? log.device : signer);
    const roster = await log.roster();
    const staying = roster.seats.filter(({ key }) => key !== removing && !log.chain.departed.includes(key));
    const seats = await this.vouchedFor(staying);
    const isSame = seats.length === roster.seats.length && seats.every((seat) => roster.seats.includes(seat));
    if (adding && !seats.some(({ key }) => key === adding.key)) seats.push(adding);
    if (seats.length > LIMITS.members) {
      throw new VaultError(
        "invalid_input",
        `A vault has at most ${LIMITS.members} devices and credentials. Remove one first.`,
      );
    }
    if (!seats.some(isCredential)) {
      throw new VaultError("invalid_input", "The last credential cannot be removed. Add another one first.");
    }
    if (isSame && !rotates) return { ...roster, seats };
    const sealer = roster.sealer.sibling(roster.sealer.epoch + 1, this.tools.random(32));
    return { seats, passwords: roster.passwords, sealer, previousKey: roster.sealer.key };
  }

  /**
   * Undoes any swap of a member's HPKE key, before a content key is sent to it. A member that has never vouched for one
   * was not enrolled by Notewrap, and is dropped.
   */
  private async vouchedFor(seats: readonly Seat[]): Promise<Seat[]> {
    const { log } = this.fetcher;
    const sound: Seat[] = [];
    for (const seat of seats) {
      if (await isVouchedFor(seat, log.chain.vault)) {
        sound.push(seat);
        continue;
      }
      this.reporter.notice(
        "warning",
        `The keyring had been tampered with for the member ${await memberId(seat.key)}. That is undone.`,
      );
      for (const keyring of log.readableKeyrings.reverse()) {
        const earlier = (await log.roster(keyring)).seats.find(({ key }) => key === seat.key);
        if (!earlier || !(await isVouchedFor(earlier, log.chain.vault))) continue;
        sound.push({ ...earlier, kind: seat.kind, enrolment: seat.enrolment });
        break;
      }
    }
    return sound;
  }
}
