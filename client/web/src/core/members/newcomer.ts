import { type Applicant, type Credential, type Platform, VaultError } from "../api";
import { activeMember } from "../format/chain";
import { ZERO_HASH } from "../format/entry";
import type { PairingLink } from "../format/link";
import { credentialKeys } from "../keys/credentials";
import { MemberKeys, memberId } from "../keys/member-keys";
import { newSeat } from "../keys/roster";
import { LogFetcher } from "../log/log-fetcher";
import { VerifiedLog } from "../log/verified-log";
import { type LogPage, type Mailbox, RelayClient } from "../relay/client";
import { Transport } from "../relay/transport";
import type { Identity } from "../store/identity";
import { LARGEST_NUMBER } from "../support/binary";
import { fromHex } from "../support/bytes";
import { explain, isRefusal, relayDamaged } from "../support/errors";
import { sleep } from "../support/tasks";
import type { Reporter } from "../sync/context";
import { Membership } from "./membership";
import { contested, PairingBox, POLL_MILLISECONDS, pairingFailed } from "./pairing-box";
import { unlessPassing } from "./pairing-host";

const PAIRING_POLLS: number = 900;
/** So many requests in a row may fail, as they do while a relay restarts. */
const FAILURE_LIMIT: number = 30;

export function deviceKeys({ secret, account }: Identity): Promise<MemberKeys> {
  return MemberKeys.derive({ kind: "device" }, fromHex(secret), account);
}

/** How a device enters a vault. Each way gives a verified log that lists the device, with all of its keys. */
export class Newcomer {
  private readonly client: RelayClient;

  constructor(
    private readonly identity: Identity,
    private readonly device: MemberKeys,
    private readonly platform: Platform,
    private readonly reporter: Reporter,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.client = new RelayClient(
      new Transport(identity.url, platform.fetch, signal),
      identity.account,
      device.signing,
    );
  }

  async joinWith(credential: Credential): Promise<VerifiedLog> {
    const { identity, device, platform, reporter } = this;
    const { passwords } = await this.client.challenge();
    reporter.progress("unlocking", 0, 0);
    const signer = await credentialKeys(credential, identity.account, passwords, platform.wasm);
    const wrong = `The ${signer.noun} is wrong, or this relay has no account called ${identity.account}.`;
    const fetcher = await this.approach(this.client.as(signer.signing), new VaultError("credential_refused", wrong));
    const { chain } = fetcher.log;
    // The credential signed this vault's ID when it was enrolled, which the relay cannot forge.
    if (chain.keyring.epoch === 0 || !activeMember(chain, signer.key)) {
      throw relayDamaged("it shows a vault that this credential does not belong to");
    }
    const adding = await newSeat(device, chain.vault, identity.name, platform.now());
    await new Membership(fetcher, platform, reporter).change({ signer, adding, present: device });
    return fetcher.log;
  }

  /** @param onAnswered Called once the old device can see this one. */
  async joinByPairing(link: PairingLink, onAnswered: (applicant: Applicant) => void): Promise<VerifiedLog> {
    // A wrong address is reported at once. Later on, an outage is waited out.
    await this.client.challenge();
    try {
      return await this.verify(link, await this.answer(link, onAnswered));
    } catch (error) {
      const { code, message } = explain(error);
      if (code === "pairing_failed" || code === "cancelled") throw error;
      const id = await memberId(this.device.key);
      throw new VaultError(code, `${message} If the other device lists ${id}, revoke it there.`);
    }
  }

  /** Waits until the pairing is over, and returns what it means if the login is then refused. */
  private async answer(link: PairingLink, onAnswered: (applicant: Applicant) => void): Promise<VaultError> {
    const box = await PairingBox.of(link);
    const seat = await newSeat(this.device, link.vault, this.identity.name, 0);
    const sealed = await box.seal(seat, this.platform.random);
    let tries = 0;
    const ask = (): Promise<Mailbox> => {
      tries++;
      return this.client.answerPairing(box.mailbox, sealed);
    };
    let { state } = await this.insisting(ask);
    if (state === "gone") {
      const spent = pairingFailed("That link has been used, or has expired.");
      if (tries === 1) throw spent;
      // A request whose reply was lost may have got this device enrolled, and the mailbox closed.
      return spent;
    }
    if (state !== "contested") onAnswered(await box.describe(seat));
    for (let polls = 0; state !== "enrolled" && state !== "gone"; polls++) {
      if (state === "contested") throw contested();
      if (polls === PAIRING_POLLS) throw pairingFailed("The other device did not answer in 15 minutes.");
      await sleep(POLL_MILLISECONDS, this.signal);
      state = (await this.insisting(ask)).state;
    }
    return pairingFailed("The other device did not add this one.");
  }

  /** Repeats a request that the relay does not answer, or has no time for. */
  private async insisting<Value extends object>(request: () => Promise<Value>): Promise<Value> {
    for (let tries = 1; tries < FAILURE_LIMIT; tries++) {
      const value = await request().catch(unlessPassing);
      if (value) return value;
      await sleep(POLL_MILLISECONDS, this.signal);
    }
    return request();
  }

  private async verify(link: PairingLink, refusal: VaultError): Promise<VerifiedLog> {
    const { device, client } = this;
    const { log } = await this.approach(client, refusal, (request) => this.insisting(request));
    const entry = link.sequence <= log.chain.head.sequence ? await log.entries.item(link.sequence) : null;
    if (log.chain.vault !== link.vault || !entry?.hash.startsWith(link.entry)) {
      throw new VaultError(
        "relay_forked",
        "The relay shows another history than the link names. This device did not join.",
      );
    }
    if (!activeMember(log.chain, device.key)) throw relayDamaged("it shows a vault that does not list this device");
    await log.learnKeys();
    return log;
  }

  /** Reads and verifies the log as a device that has never seen it. */
  private async approach(
    client: RelayClient,
    refusal: VaultError,
    send: (request: () => Promise<LogPage>) => Promise<LogPage> = (request) => request(),
  ): Promise<LogFetcher> {
    this.reporter.progress("verifying", 0, 0);
    const start = { from: 0, bodiesFrom: LARGEST_NUMBER, slotsHeld: ZERO_HASH };
    const page = await send(() => client.readLog(start)).catch((error) => {
      throw isRefusal(error, "login_refused") ? refusal : error;
    });
    const [genesis, ...rest] = page.entries;
    if (!genesis) throw relayDamaged("it sent an empty log");
    const log = await VerifiedLog.begin(this.platform.storage, this.device, this.platform, genesis);
    await log.accept(rest, page.slots);
    const fetcher = new LogFetcher(log, client, (done, total) => this.reporter.progress("verifying", done, total));
    await fetcher.fetch(false);
    return fetcher;
  }
}
