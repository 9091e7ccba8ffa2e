import { type Credential, type Platform, VaultError } from "../api";
import { activeMember } from "../format/chain";
import { ZERO_HASH } from "../format/entry";
import type { PairingLink } from "../format/link";
import { credentialKeys } from "../keys/credentials";
import { MemberKeys } from "../keys/member-keys";
import { newSeat } from "../keys/roster";
import { LogFetcher } from "../log/log-fetcher";
import { VerifiedLog } from "../log/verified-log";
import { RelayClient } from "../relay/client";
import { Transport } from "../relay/transport";
import type { Identity } from "../store/identity";
import { LARGEST_NUMBER } from "../support/binary";
import { fromHex } from "../support/bytes";
import { isRefusal, relayDamaged } from "../support/errors";
import { sleep } from "../support/tasks";
import type { Reporter } from "../sync/context";
import { Membership } from "./membership";
import { contested, PairingBox, POLL_MILLISECONDS, pairingFailed } from "./pairing-box";
import { unlessPassing } from "./pairing-host";

const PAIRING_POLLS: number = 900;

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
  async joinByPairing(link: PairingLink, onAnswered: () => void): Promise<VerifiedLog> {
    const { device, platform, client } = this;
    const box = await PairingBox.of(link);
    const sealed = await box.seal(await newSeat(device, link.vault, this.identity.name, 0), platform.random);
    let state: string | undefined = (await client.answerPairing(box.mailbox, sealed)).state;
    if (state === "gone") throw pairingFailed("That link has been used, or has expired.");
    if (state !== "contested") onAnswered();
    for (let polls = 0; state !== "enrolled" && state !== "gone"; polls++) {
      if (state === "contested") throw contested();
      if (polls === PAIRING_POLLS) throw pairingFailed("The other device did not answer in 15 minutes.");
      await sleep(POLL_MILLISECONDS, this.signal);
      state = (await client.answerPairing(box.mailbox, sealed).catch(unlessPassing))?.state;
    }
    const { log } = await this.approach(client, pairingFailed("The other device did not add this one."));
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
  private async approach(client: RelayClient, refusal: VaultError): Promise<LogFetcher> {
    this.reporter.progress("verifying", 0, 0);
    const page = await client.readLog({ from: 0, bodiesFrom: LARGEST_NUMBER, slotsHeld: ZERO_HASH }).catch((error) => {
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
