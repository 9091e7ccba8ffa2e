import type { Bytes } from "../core/api";
import { hpkeSeal } from "../core/crypto/hpke";
import { labelled } from "../core/crypto/labels";
import { sha256 } from "../core/crypto/primitives";
import { base32 } from "../core/support/base32";
import { base64url, concat, hex, utf8 } from "../core/support/bytes";
import type { CeremonyRequest } from "./request";

export const CODE_LENGTH: number = 20;

export type Failure = "cancelled" | "no-webauthn" | "no-prf" | "excluded" | "other-salt" | "other";

export interface Evaluation {
  readonly credentialId: Bytes;
  readonly output: Bytes;
  readonly authenticatorData: Bytes;
}

/** Where the page is, and the salt that it was deployed with. No caller has a say in these. */
export interface Deployment {
  readonly relyingPartyId: string;
  readonly name: string;
  readonly salt: Bytes;
}

/** Gives the address that takes a passkey's answer to the program, sealed. */
export type Sealer = (evaluation: Evaluation) => Promise<string>;

/** A code as it was meant, whatever its case, spaces, dashes and look-alike letters. */
export function codeLetters(typed: string): string {
  return typed
    .toUpperCase()
    .replace(/[\s\p{Dash}]/gu, "")
    .replaceAll("O", "0")
    .replace(/[IL]/g, "1");
}

/** Whoever opened the page. Only the code shows that it is the user's own program. */
export class Caller {
  constructor(
    private readonly request: CeremonyRequest,
    private readonly deployment: Deployment,
  ) {}

  /** Null if the code is wrong. There is no other way to seal. */
  async admit(typed: string): Promise<Sealer | null> {
    const code = base32(await sha256(this.bound("ceremony-code"))).slice(0, CODE_LENGTH);
    return codeLetters(typed) === code ? (evaluation) => this.seal(evaluation) : null;
  }

  addressOf(failure: Failure): string {
    return this.address("failure", failure);
  }

  private async seal({ credentialId, output, authenticatorData }: Evaluation): Promise<string> {
    const answer = JSON.stringify({
      credentialId: base64url(credentialId),
      output: base64url(output),
      authenticatorData: base64url(authenticatorData),
    });
    const sealed = await hpkeSeal(this.request.key, this.bound("ceremony-answer"), utf8(answer), (count) =>
      crypto.getRandomValues(new Uint8Array(count)),
    );
    return this.address("sealed", base64url(concat([sealed.encapsulated, sealed.ciphertext])));
  }

  private bound(label: string): Bytes {
    return labelled(label, this.deployment.relyingPartyId, this.deployment.salt, this.request.encoded);
  }

  /** The host is this machine, under a name for which the browser has nothing stored. The path is fixed. */
  private address(field: string, value: string): string {
    const host = `${hex(this.request.key.slice(0, 16))}.localhost`;
    return `http://${host}:${this.request.port}/notewrap-passkey#${this.request.token}/${field}/${value}`;
  }
}
