import {
  type Applicant,
  type Credential,
  type Member,
  type PairingOffer,
  type PasskeyOutput,
  type Platform,
  VaultError,
} from "../api";
import { findMember } from "../format/keyring";
import { credentialKeys, passkeyKeys } from "../keys/credentials";
import { type MemberKeys, memberId } from "../keys/member-keys";
import { newSeat } from "../keys/roster";
import type { LogFetcher } from "../log/log-fetcher";
import { credentialRefused } from "../log/verified-log";
import type { Directory } from "../members/directory";
import { Membership } from "../members/membership";
import { pairingFailed } from "../members/pairing-box";
import { PairingHost } from "../members/pairing-host";
import type { Queue } from "../support/tasks";
import type { Reporter } from "../sync/context";

/** Changes the members on the word of a credential that the user presents. */
export class MemberDesk {
  private readonly membership: Membership;
  private pairing: PairingHost | null = null;

  /** @param jobs Runs whatever reads or extends the log. */
  constructor(
    private readonly fetcher: LogFetcher,
    private readonly directory: Directory,
    private readonly jobs: Queue,
    private readonly platform: Platform,
    private readonly reporter: Reporter,
  ) {
    this.membership = new Membership(fetcher, platform, reporter);
  }

  async enrolPasskey(passkey: PasskeyOutput, label: string, credential: Credential): Promise<Member> {
    const { log, client } = this.fetcher;
    const present = await passkeyKeys(passkey, client.account);
    const adding = await newSeat(present, log.chain.vault, label, this.platform.now());
    const signer = await this.signer(credential);
    if (findMember(log.chain.keyring, present.key))
      throw new VaultError("invalid_input", "The vault has this passkey already.");
    await this.jobs.run(() => this.membership.change({ signer, adding, present }));
    return this.directory.describe(adding);
  }

  async revoke(id: string, credential: Credential): Promise<void> {
    const { log } = this.fetcher;
    const signer = await this.signer(credential);
    const keys = log.chain.keyring.members.map((member) => member.key);
    const removing = keys[(await Promise.all(keys.map(memberId))).indexOf(id.toLowerCase())];
    if (!removing) throw new VaultError("not_found", "The vault has no such member. It may have been removed already.");
    if (removing === log.device.key) throw new VaultError("invalid_input", "That is this device. Sign out instead.");
    await this.jobs.run(() => this.membership.change({ signer, removing }));
  }

  async rotate(credential: Credential): Promise<void> {
    const signer = await this.signer(credential);
    await this.jobs.run(() => this.membership.change({ signer, rotates: true }));
  }

  leave(): Promise<void> {
    return this.jobs.run(() => this.membership.leave());
  }

  async offerPairing(): Promise<PairingOffer> {
    await this.cancelPairing();
    await this.jobs.run(() => this.fetcher.fetch(false));
    this.pairing = await PairingHost.open(this.fetcher.log, this.fetcher.client, this.platform);
    return this.pairing.offer;
  }

  awaitApplicant(): Promise<Applicant> {
    return this.requirePairing().awaitApplicant();
  }

  /** A credential that is refused leaves the pairing open, for another try. */
  async approvePairing(credential: Credential, isReadOnly: boolean): Promise<Member> {
    const pairing = this.requirePairing();
    const signer = await this.signer(credential);
    try {
      const kind = isReadOnly ? "read-only-device" : "device";
      const adding = { ...(await pairing.accept()), kind, added: this.platform.now() } as const;
      // Another device may have added a member meanwhile.
      const check = (): Promise<void> => pairing.requireNewId(adding);
      await this.jobs.run(() => this.membership.change({ signer, adding, check }));
      return await this.directory.describe(adding);
    } finally {
      await pairing.close();
      if (this.pairing === pairing) this.pairing = null;
    }
  }

  async cancelPairing(): Promise<void> {
    const { pairing } = this;
    this.pairing = null;
    await pairing?.close();
  }

  private requirePairing(): PairingHost {
    if (!this.pairing) throw pairingFailed("No pairing is under way.");
    return this.pairing;
  }

  /** The keys of the member that the credential is, by the relay's latest keyring. */
  private async signer(credential: Credential): Promise<MemberKeys> {
    const { log, client } = this.fetcher;
    await this.jobs.run(() => this.fetcher.fetch(false));
    this.reporter.progress("unlocking", 0, 0);
    const keys = await credentialKeys(credential, client.account, log.chain.keyring.passwords, this.platform.wasm);
    if (!findMember(log.chain.keyring, keys.key)) throw credentialRefused(keys);
    return keys;
  }
}
