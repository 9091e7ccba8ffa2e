import { type Bytes, PASSKEY_PRF_SALT, type PasskeyAuthenticator, type PasskeyOutput, VaultError } from "../core/api";

const TIMEOUT: number = 300_000;
const USER_VERIFIED: number = 0x04;
const FLAGS_OFFSET: number = 32;
const LONGEST_NAME: number = 256;

function random(): Bytes {
  return crypto.getRandomValues(new Uint8Array(32));
}

function descriptors(ids: readonly Bytes[]): PublicKeyCredentialDescriptor[] {
  return ids.map((id) => ({ type: "public-key", id }));
}

async function ceremony(run: () => Promise<Credential | null>): Promise<PublicKeyCredential> {
  if (!("PublicKeyCredential" in self))
    throw new VaultError("unsupported", "This browser has no passkeys. Use another way.");
  const result: unknown = await run().catch((error: unknown) => error);
  if (result instanceof PublicKeyCredential) return result;
  const name = result instanceof Error ? result.name : "";
  if (name === "InvalidStateError") {
    throw new VaultError("invalid_input", "That device has a passkey for these notes already. Choose another.");
  }
  if (name === "SecurityError") {
    throw new VaultError(
      "unsupported",
      "Passkeys need this page to have a domain name, and a certificate that is trusted.",
    );
  }
  throw new VaultError("failed", "The prompt was closed, or no suitable passkey answered. Try again.");
}

/** The name that the command gives a passkey too, and from which it learns the account and the relay. */
export function passkeyName(account: string, url: string): string {
  return `${account} (${url.replace(/^https:\/\//, "").replace(/\/$/, "")})`.slice(0, LONGEST_NAME);
}

/** Passkeys of this page's exact host. */
export class Passkeys implements PasskeyAuthenticator {
  private readonly extensions: AuthenticationExtensionsClientInputs;
  /** Made, but not yet used. A second try must not make a second passkey. */
  private unproven: Bytes | null = null;

  constructor(salt: string = PASSKEY_PRF_SALT) {
    this.extensions = { prf: { eval: { first: new TextEncoder().encode(salt) } } };
  }

  /** With a salt of its own, so that unlocking never yields what could change the vault's members. */
  static forLock(): Passkeys {
    return new Passkeys("notewrap-web-lock-v1");
  }

  async create(name: string, excluding: readonly Bytes[]): Promise<PasskeyOutput> {
    const publicKey: PublicKeyCredentialCreationOptions = {
      rp: { id: location.hostname, name: "Notewrap" },
      user: { id: random(), name, displayName: name },
      challenge: random(),
      pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: "public-key", alg })),
      authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "required" },
      excludeCredentials: descriptors(excluding),
      timeout: TIMEOUT,
      extensions: this.extensions,
    };
    this.unproven ??= new Uint8Array((await ceremony(() => navigator.credentials.create({ publicKey }))).rawId);
    return this.evaluate([this.unproven]);
  }

  async evaluate(allowing: readonly Bytes[]): Promise<PasskeyOutput> {
    const publicKey: PublicKeyCredentialRequestOptions = {
      rpId: location.hostname,
      challenge: random(),
      allowCredentials: descriptors(allowing),
      userVerification: "required",
      timeout: TIMEOUT,
      extensions: this.extensions,
    };
    const used = await ceremony(() => navigator.credentials.get({ publicKey }));
    const flags =
      new Uint8Array((used.response as AuthenticatorAssertionResponse).authenticatorData)[FLAGS_OFFSET] ?? 0;
    const output = used.getClientExtensionResults().prf?.results?.first;
    // An authenticator gives another output without verification, which a later use would not match.
    if (output === undefined || (flags & USER_VERIFIED) === 0) {
      this.unproven = null;
      const lack = output === undefined ? "lacks the PRF extension" : "did not ask for a PIN or a fingerprint";
      throw new VaultError("unsupported", `That passkey’s provider ${lack}, so it cannot protect a key. Use another.`);
    }
    const bytes = new Uint8Array(output as ArrayBuffer).slice();
    return { relyingPartyId: location.hostname, credentialId: new Uint8Array(used.rawId), output: bytes };
  }
}

/** Whether the relay, which is not trusted, could serve a page that asks for this site's passkeys. */
export function isWithinReach(site: string, relay: string): boolean {
  const host = new URL(relay).hostname.replace(/\.$/, "");
  return host !== "localhost" && `.${host}`.endsWith(`.${site}`);
}
