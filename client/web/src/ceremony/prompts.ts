import type { Bytes } from "../core/api";
import { equal } from "../core/support/bytes";
import type { Deployment, Evaluation, Failure } from "./caller";
import type { CeremonyRequest, User } from "./request";

/** `dismissed` leaves the user free to try again. */
export type Outcome = Evaluation | Failure | "dismissed";

const OUTCOMES_OF_ERRORS: Readonly<Record<string, Outcome>> = {
  NotAllowedError: "dismissed",
  AbortError: "dismissed",
  InvalidStateError: "excluded",
  SecurityError: "no-webauthn",
  NotSupportedError: "no-webauthn",
};

/** Providers variously give a buffer, a view or a plain array. */
function bytesOf(value: BufferSource): Bytes {
  if (!ArrayBuffer.isView(value)) return new Uint8Array(value);
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

function descriptors(ids: readonly Bytes[]): PublicKeyCredentialDescriptor[] {
  return ids.map((id) => ({ type: "public-key", id }));
}

/** The browser's prompts for one request. The program judges the answer. */
export class Prompts {
  /** After a dismissed second prompt, trying again must not make a second passkey. */
  private created: Bytes | null = null;

  constructor(
    private readonly request: CeremonyRequest,
    private readonly deployment: Deployment,
    private readonly signal: AbortSignal,
  ) {}

  async run(tell: (step: string) => void): Promise<Outcome> {
    try {
      if (this.request.user !== null && this.created === null) {
        tell("Step 1 of 2: follow your browser’s prompt to save the passkey.");
        this.created = await this.create(this.request.user);
      }
      tell(this.created ? "Step 2 of 2: use the new passkey once, to test it." : "Follow your browser’s prompt.");
      return await this.evaluate();
    } catch (error) {
      return OUTCOMES_OF_ERRORS[error instanceof Error ? error.name : ""] ?? "other";
    }
  }

  /** Nobody checks a signature: the proof that counts is that the output opens a record. */
  private get common(): { challenge: Bytes; timeout: number; extensions: AuthenticationExtensionsClientInputs } {
    return {
      challenge: crypto.getRandomValues(new Uint8Array(32)),
      timeout: this.request.timeout,
      extensions: { prf: { eval: { first: this.deployment.salt } } },
    };
  }

  private async create(user: User): Promise<Bytes> {
    const publicKey: PublicKeyCredentialCreationOptions = {
      ...this.common,
      rp: { id: this.deployment.relyingPartyId, name: this.deployment.name },
      user,
      pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: "public-key", alg })),
      authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "required" },
      excludeCredentials: descriptors(this.request.credentials),
    };
    const made = (await navigator.credentials.create({ publicKey, signal: this.signal })) as PublicKeyCredential;
    return bytesOf(made.rawId);
  }

  private async evaluate(): Promise<Evaluation | Failure> {
    const publicKey: PublicKeyCredentialRequestOptions = {
      ...this.common,
      rpId: this.deployment.relyingPartyId,
      allowCredentials: descriptors(this.created ? [this.created] : this.request.credentials),
      userVerification: "required",
    };
    const used = (await navigator.credentials.get({ publicKey, signal: this.signal })) as PublicKeyCredential;
    const credentialId = bytesOf(used.rawId);
    const output = used.getClientExtensionResults().prf?.results?.first;
    if (output === undefined) return "no-prf";
    if (this.created && !equal(credentialId, this.created)) return "other";
    const { authenticatorData } = used.response as AuthenticatorAssertionResponse;
    return { credentialId, output: bytesOf(output), authenticatorData: bytesOf(authenticatorData) };
  }
}
