import type { Applicant, PairingOffer, Platform } from "../api";
import { findMember } from "../format/keyring";
import { formatLink } from "../format/link";
import { sharesId } from "../keys/member-keys";
import type { Seat } from "../keys/roster";
import type { VerifiedLog } from "../log/verified-log";
import type { Mailbox, RelayClient } from "../relay/client";
import { hex } from "../support/bytes";
import { cancelled, hasCode, isRefusal, unlessMalformed } from "../support/errors";
import { sleep } from "../support/tasks";
import { contested, PairingBox, POLL_MILLISECONDS, pairingFailed } from "./pairing-box";

const LINK_SECONDS: number = 600;

/** The old device's side of one pairing. */
export class PairingHost {
  private readonly ended: AbortController = new AbortController();
  private waiting: Promise<Applicant> | null = null;
  /** The one that the user has been shown. */
  private applicant: Seat | null = null;

  private constructor(
    readonly offer: PairingOffer,
    private readonly box: PairingBox,
    private readonly log: VerifiedLog,
    private readonly client: RelayClient,
    private readonly now: () => number,
  ) {}

  /** The log must have been read to its head. */
  static async open(
    log: VerifiedLog,
    client: RelayClient,
    platform: Pick<Platform, "now" | "random">,
  ): Promise<PairingHost> {
    const { vault, head } = log.chain;
    const link = {
      url: client.transport.url,
      pin: null,
      expires: Math.floor(platform.now() / 1000) + LINK_SECONDS,
      account: client.account,
      vault,
      sequence: head.sequence,
      entry: head.hash.slice(0, 32),
      secret: hex(platform.random(16)),
    };
    const box = await PairingBox.of(link);
    const { state } = await client.offerPairing(box.mailbox, "open");
    if (state !== "empty") throw pairingFailed("The relay did not open a mailbox for the link.");
    const passwords = (await log.everyMember()).filter(({ kind }) => kind === "password");
    const offer = {
      link: await formatLink(link),
      expires: link.expires * 1000,
      hasPassword: passwords.some(({ key }) => findMember(log.chain.keyring, key)),
      hasFormerPassword: passwords.some(({ key }) => !findMember(log.chain.keyring, key)),
    };
    return new PairingHost(offer, box, log, client, () => platform.now());
  }

  awaitApplicant(): Promise<Applicant> {
    this.waiting ??= this.poll().catch(async (error: unknown) => {
      await this.close();
      throw error;
    });
    return this.waiting;
  }

  /** Shuts out any other answer, and returns the seat that was shown. */
  async accept(): Promise<Seat> {
    if (!this.applicant) throw pairingFailed("No device has used the link yet.");
    const { state } = await this.client.offerPairing(this.box.mailbox, "accept");
    if (state === "contested") throw contested();
    if (state !== "accepted") throw pairingFailed("The link has expired, and no device was added.");
    return this.applicant;
  }

  /** A mailbox that cannot be closed expires, and nobody reads it any more. */
  async close(): Promise<void> {
    if (this.ended.signal.aborted) return;
    this.ended.abort();
    this.applicant = null;
    await this.client.offerPairing(this.box.mailbox, "close").catch(() => undefined);
  }

  private async poll(): Promise<Applicant> {
    for (let polls = 0; polls < LINK_SECONDS && this.now() < this.offer.expires; polls++) {
      const mailbox = await this.client.offerPairing(this.box.mailbox, "read").catch(unlessPassing);
      if (this.ended.signal.aborted) throw cancelled();
      if (mailbox?.state === "contested") throw contested();
      if (mailbox?.state === "answered") return this.take(mailbox);
      if (mailbox && mailbox.state !== "empty") break;
      await sleep(POLL_MILLISECONDS, this.ended.signal);
    }
    throw pairingFailed("The link has expired, and no device was added.");
  }

  private async take({ sealed }: Mailbox): Promise<Applicant> {
    const seat = await unlessMalformed(() => this.box.open(sealed));
    if (!seat) throw pairingFailed("The answer did not come from a new device that has the link.");
    await this.requireNewId(seat);
    this.applicant = seat;
    return this.box.describe(seat);
  }

  /** Lists and history tell members apart by their IDs. */
  async requireNewId({ key }: Seat): Promise<void> {
    const known = (await this.log.everyMember()).map((member) => member.key);
    if (await sharesId(key, known)) {
      throw pairingFailed("The device that answered has the ID of a past or present member, and was not added.");
    }
  }
}

/** Null for a failure that the next request may not meet. */
export function unlessPassing(error: unknown): null {
  if (hasCode(error, "unreachable") || isRefusal(error, "unavailable", "rate_limited", "too_slow")) return null;
  throw error;
}
