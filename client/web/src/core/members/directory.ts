import type { Member } from "../api";
import { labelled } from "../crypto/labels";
import { memberId } from "../keys/member-keys";
import type { Seat } from "../keys/roster";
import type { VerifiedLog } from "../log/verified-log";
import { equal, type Hex } from "../support/bytes";
import type { Reporter } from "../sync/context";

/** Tells people who the members are and were, from this device's own copy of the log. */
export class Directory {
  private readonly labels: Map<Hex, string> = new Map();
  private labelledThrough: number = 0;
  private readonly reportedSlots: Set<Hex> = new Set();

  constructor(private readonly log: VerifiedLog) {}

  async members(): Promise<Member[]> {
    return Promise.all((await this.log.roster()).seats.map((seat) => this.describe(seat)));
  }

  async describe(seat: Seat): Promise<Member> {
    const isSecret = seat.kind === "recovery-code" && equal(seat.credentialId, labelled("app-secret"));
    return {
      id: await memberId(seat.key),
      kind: isSecret ? "secret" : seat.kind === "read-only-device" ? "device" : seat.kind,
      label: seat.label,
      added: seat.added,
      isThisDevice: seat.key === this.log.device.key,
      isReadOnly: seat.kind === "read-only-device",
      hasLeft: this.log.chain.departed.includes(seat.key),
      credentialId: seat.kind === "passkey" ? seat.credentialId.slice() : null,
    };
  }

  /** The latest label of everyone who has been a member. */
  async names(): Promise<ReadonlyMap<Hex, string>> {
    for (const keyring of this.log.readableKeyrings) {
      if (keyring.sequence <= this.labelledThrough) continue;
      for (const seat of (await this.log.roster(keyring)).seats) this.labels.set(seat.key, seat.label);
      this.labelledThrough = keyring.sequence;
    }
    return this.labels;
  }

  /** Reports each member that has been added, removed or signed out since the last call. */
  async announce(reporter: Reporter): Promise<void> {
    const { log } = this;
    const keyrings = log.readableKeyrings;
    const leaves = log.landmarks("leave", log.announced + 1);
    const news = keyrings.filter(({ sequence }) => sequence > log.announced);
    if (news.length === 0 && leaves.length === 0) return;
    const messages: string[] = [];
    for (const keyring of news) {
      const { seats } = await log.roster(keyring);
      const before = (await log.roster(keyrings[keyrings.indexOf(keyring) - 1] ?? keyring)).seats;
      const signer = before.find(({ key }) => key === keyring.writer);
      const how = signer ? ` with the ${await this.title(signer)}` : "";
      for (const seat of without(seats, before)) messages.push(`The ${await this.title(seat)} was added${how}.`);
      for (const seat of without(before, seats)) messages.push(`The ${await this.title(seat)} was removed${how}.`);
    }
    for (const { writer } of leaves) {
      const name = (await this.names()).get(writer);
      messages.push(
        `The device '${name}' (${await memberId(writer)}) has signed out. It knows the key until that is rotated.`,
      );
    }
    await log.noteAnnounced(log.chain.head.sequence);
    for (const message of messages) reporter.notice("member", message);
  }

  /** Warns once of each member that the relay's data would not let in. */
  async warnOfMissingSlots(reporter: Reporter): Promise<void> {
    if (this.log.hasAllSlots) return;
    const { slots } = this.log;
    for (const seat of (await this.log.roster()).seats) {
      if (slots.has(seat.slotHash) || this.reportedSlots.has(seat.slotHash)) continue;
      this.reportedSlots.add(seat.slotHash);
      const finding = `The relay's wrapped key for the ${await this.title(seat)} is missing or altered.`;
      reporter.notice("warning", `${finding} Rotating the key replaces it.`);
    }
  }

  private async title(seat: Seat): Promise<string> {
    const { kind, label, id, isReadOnly } = await this.describe(seat);
    const sort = `${isReadOnly ? "read-only " : ""}${kind.replace("-", " ")}`;
    return label === sort ? `${sort} (${id})` : `${sort} '${label}' (${id})`;
  }
}

function without(seats: readonly Seat[], others: readonly Seat[]): Seat[] {
  return seats.filter((seat) => !others.some((other) => other.key === seat.key));
}
