import type { Bytes } from "../api";
import { deriveKeyPair, type KeyPair } from "../crypto/hpke";
import { derive, labelled } from "../crypto/labels";
import { hashOf, type Random, type SigningKey, signingKey } from "../crypto/primitives";
import type { Keyring } from "../format/keyring";
import { fromHex, type Hex } from "../support/bytes";
import { relayDamaged, unlessMalformed } from "../support/errors";
import {
  type Fields,
  isHpkeRecord,
  type PasskeyProfile,
  unwrapWithHpke,
  unwrapWithKek,
  unwrapWithPasskey,
  wrapWithHpke,
  wrapWithKek,
  wrapWithPasskey,
} from "./records";
import { Sealer, type SealerTools } from "./sealer";

export type Source =
  | { readonly kind: "device" }
  | { readonly kind: "password" | "recovery-code"; readonly kdf: Fields }
  | { readonly kind: "passkey"; readonly profile: PasskeyProfile; readonly credentialId: Bytes };

/** The private keys of a device or a credential, all derived from its 32-byte secret. */
export class MemberKeys {
  private constructor(
    readonly source: Source,
    readonly signing: SigningKey,
    private readonly secret: Bytes,
    private readonly account: string,
  ) {}

  static async derive(source: Source, secret: Bytes, account: string): Promise<MemberKeys> {
    return new MemberKeys(source, await signingKey(await derive(secret, "signing-key", account)), secret, account);
  }

  get key(): Hex {
    return this.signing.publicKey;
  }

  /** What it is, in a sentence. */
  get noun(): string {
    return this.source.kind.replace("-", " ");
  }

  async agreementKey(): Promise<KeyPair> {
    return deriveKeyPair(await derive(this.secret, "hpke-key", this.account));
  }

  /** The slot of a member that is present: an ordinary wrapped record, or for a device the HPKE one. */
  async slot(sealer: Sealer, random: Random): Promise<Bytes> {
    const { source, secret } = this;
    if (source.kind === "device") return absentSlot(sealer, this.key, (await this.agreementKey()).publicKey, random);
    if (source.kind === "passkey")
      return wrapWithPasskey(sealer.key, secret, source.profile, source.credentialId, random);
    return wrapWithKek(sealer.key, await derive(secret, "kek"), source.kdf, random);
  }

  /** Unwraps the content key, and accepts it only if it is the one that the keyring commits to. */
  async open(slot: Bytes, keyring: Keyring, vault: Hex, tools: SealerTools): Promise<Sealer> {
    const key = await unlessMalformed(() => this.unwrap(slot, vault, keyring.epoch));
    const sealer = key && new Sealer(vault, keyring.epoch, key, tools);
    if (sealer && (await sealer.commitment()) === keyring.commitment) return sealer;
    throw relayDamaged("the wrapped key that it holds is not this vault's key");
  }

  private async unwrap(slot: Bytes, vault: Hex, epoch: number): Promise<Bytes> {
    if (isHpkeRecord(slot)) return unwrapWithHpke(slot, await this.agreementKey(), slotInfo(vault, epoch, this.key));
    if (this.source.kind === "passkey") return unwrapWithPasskey(slot, this.secret, this.source.profile);
    return unwrapWithKek(slot, await derive(this.secret, "kek"));
  }
}

/** The slot of a member whose secret is not at hand. */
export function absentSlot(sealer: Sealer, member: Hex, recipient: Bytes, random: Random): Promise<Bytes> {
  return wrapWithHpke(sealer.key, recipient, slotInfo(sealer.vault, sealer.epoch, member), random);
}

/** How people name a member. */
export async function memberId(key: Hex): Promise<string> {
  return (await hashOf(labelled("member-id", fromHex(key)))).slice(0, 12);
}

/** An ID is short enough for one person to make two keys that share it. */
export async function sharesId(key: Hex, others: readonly Hex[]): Promise<boolean> {
  return (await Promise.all([...new Set(others)].map(memberId))).includes(await memberId(key));
}

function slotInfo(vault: Hex, epoch: number, member: Hex): Bytes {
  return labelled("slot", fromHex(vault), epoch, fromHex(member));
}
