// From what a user presents to a member's keys.

import { type Bytes, type Credential, PASSKEY_PRF_SALT, type PasskeyOutput, VaultError, type Wasm } from "../api";
import { derive, labelled } from "../crypto/labels";
import { pbkdf2, sha256 } from "../crypto/primitives";
import type { PasswordParameters } from "../format/keyring";
import { LIMITS } from "../format/limits";
import { fromBase32 } from "../support/base32";
import { base64url, equal, fromHex, utf8 } from "../support/bytes";
import { relayDamaged } from "../support/errors";
import { MemberKeys } from "./member-keys";

const PASSKEY_HKDF_INFO: string = "notewrap-kek-v1";
const CODE_LENGTH: number = 40;
const CODE_SECRET_SIZE: number = 20;

export async function credentialKeys(
  credential: Credential,
  account: string,
  passwords: PasswordParameters,
  wasm: Wasm,
): Promise<MemberKeys> {
  if (credential.kind === "passkey") return passkeyKeys(credential, account);
  if (credential.kind === "recovery-code") {
    const secret = await derive(await parseRecoveryCode(credential.code), "recovery-code");
    return MemberKeys.derive({ kind: "recovery-code", kdf: { algorithm: "recovery-code" } }, secret, account);
  }
  const password = utf8(credential.password.normalize("NFC"));
  if (password.length === 0) throw new VaultError("invalid_input", "The password is empty.");
  const salt = await sha256(labelled("password-salt", account, fromHex(passwords.salt)));
  const stated = base64url(fromHex(passwords.salt));
  const { memoryKiB, passes, lanes, pbkdf2Rounds: rounds } = passwords;
  if (credential.algorithm === "pbkdf2") {
    requireCost(rounds, 600_000, 10_000_000);
    const kdf = { algorithm: "pbkdf2-sha256", rounds, salt: stated };
    return MemberKeys.derive({ kind: "password", kdf }, await pbkdf2(password, salt, rounds), account);
  }
  requireCost(memoryKiB, 65_536, 1_048_576);
  requireCost(passes, 3, 16);
  requireCost(lanes, 4, 16);
  const secret = await wasm.argon2id(password, salt, { memoryKiB, passes, lanes });
  const kdf = { algorithm: "argon2id", memoryKiB, passes, lanes, salt: stated };
  return MemberKeys.derive({ kind: "password", kdf }, secret, account);
}

export function passkeyKeys(
  { relyingPartyId, credentialId, output }: PasskeyOutput,
  account: string,
): Promise<MemberKeys> {
  const hasId = credentialId.length > 0 && credentialId.length <= LIMITS.credentialId;
  if (output.length !== 32 || !hasId || !/^[a-z0-9.-]{1,253}$/.test(relyingPartyId)) {
    throw new VaultError("invalid_input", "That passkey did not give a usable secret. Use one that supports PRF.");
  }
  const profile = { relyingPartyId, prfSalt: utf8(PASSKEY_PRF_SALT), hkdfInfo: utf8(PASSKEY_HKDF_INFO) };
  return MemberKeys.derive({ kind: "passkey", profile, credentialId }, output, account);
}

export function accountName(text: string): string {
  if (/^[\w.+@-]{1,128}$/.test(text)) return text.toLowerCase();
  throw new VaultError("invalid_input", "An account's name has 1 to 128 characters: letters a-z, digits and . _ - + @");
}

function requireCost(cost: number, lowest: number, highest: number): void {
  if (cost < lowest || cost > highest) throw relayDamaged("it asks for password costs that are too low or too high");
}

async function parseRecoveryCode(text: string): Promise<Bytes> {
  const typo = (what: string): VaultError => new VaultError("invalid_input", `The recovery code has a typo: ${what}.`);
  const letters = text
    .toUpperCase()
    .replace(/[\s\p{Dash}]/gu, "")
    .replaceAll("O", "0")
    .replace(/[IL]/g, "1");
  if (letters.length !== CODE_LENGTH) throw typo(`it has ${letters.length} characters, and should have ${CODE_LENGTH}`);
  const bytes = fromBase32(letters);
  if (bytes === null) throw typo("it has a character that codes never have");
  const secret = bytes.subarray(0, CODE_SECRET_SIZE);
  const checksum = (await sha256(labelled("recovery-checksum", secret))).subarray(0, 5);
  if (!equal(checksum, bytes.subarray(CODE_SECRET_SIZE)))
    throw typo("its checksum does not match. Check each character");
  return secret;
}
