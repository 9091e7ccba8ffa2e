import { type Argon2Costs, type Bytes, VaultError, type Wasm } from "../core/api";
import { type Sealed, seal, unseal } from "./sealing";

/** What the user gives to set a lock, or to open it. */
export type LockSecret =
  | { readonly kind: "none" }
  | { readonly kind: "password"; readonly password: string }
  | { readonly kind: "passkey"; readonly credentialId: Bytes; readonly output: Bytes };

/** What to ask the user for. */
export type LockPrompt =
  | { readonly kind: "none" }
  | { readonly kind: "password" }
  | { readonly kind: "passkey"; readonly credentialId: Bytes };

/** How to get the storage's key. Only a browser with no lock stores the key, and no script can read its bytes. */
export interface Lock {
  readonly id: string;
  readonly prompt: LockPrompt;
  readonly key: CryptoKey | null;
  readonly salt: Bytes;
  readonly costs: Argon2Costs;
  /** Nothing, sealed under the key. It tells a wrong secret from a damaged record. */
  readonly check: Sealed;
}

export interface OpenLock {
  readonly lock: Lock;
  readonly key: CryptoKey;
}

export const SHORTEST_PASSWORD: number = 12;
const COSTS: Argon2Costs = { memoryKiB: 65_536, passes: 3, lanes: 4 };
const CIPHER: AesKeyGenParams = { name: "AES-GCM", length: 256 };
const USES: KeyUsage[] = ["encrypt", "decrypt"];
const LABEL: string = "notewrap web lock";

async function keyFrom(secret: LockSecret, salt: Bytes, costs: Argon2Costs, wasm: Wasm): Promise<CryptoKey> {
  if (secret.kind === "none") return crypto.subtle.generateKey(CIPHER, false, USES);
  const encoder = new TextEncoder();
  const bytes =
    secret.kind === "passkey"
      ? secret.output
      : await wasm.argon2id(encoder.encode(secret.password.normalize("NFC")), salt, costs);
  const material = await crypto.subtle.importKey("raw", bytes, "HKDF", false, ["deriveKey"]);
  const derivation: HkdfParams = { name: "HKDF", hash: "SHA-256", salt, info: encoder.encode(LABEL) };
  return crypto.subtle.deriveKey(derivation, material, CIPHER, false, USES);
}

export async function makeLock(secret: LockSecret, wasm: Wasm): Promise<OpenLock> {
  if (secret.kind === "password" && [...secret.password].length < SHORTEST_PASSWORD) {
    throw new VaultError("invalid_input", `The lock’s password needs at least ${SHORTEST_PASSWORD} characters.`);
  }
  const salt = crypto.getRandomValues(new Uint8Array(32));
  const key = await keyFrom(secret, salt, COSTS, wasm);
  const lock: Lock = {
    id: crypto.randomUUID(),
    prompt: secret.kind === "passkey" ? { kind: "passkey", credentialId: secret.credentialId } : { kind: secret.kind },
    key: secret.kind === "none" ? key : null,
    salt,
    costs: COSTS,
    check: await seal(key, LABEL, new Uint8Array()),
  };
  return { lock, key };
}

export async function openLock(lock: Lock, secret: LockSecret, wasm: Wasm): Promise<OpenLock> {
  const key = secret.kind === "none" ? lock.key : await keyFrom(secret, lock.salt, lock.costs, wasm);
  if (key && (await unseal(key, LABEL, lock.check)) !== null) return { lock, key };
  if (secret.kind === "none") {
    throw new VaultError(
      "state_damaged",
      "The browser has lost the key to what it stored. Erase that, and join again.",
    );
  }
  throw new VaultError("credential_refused", `That is not the ${secret.kind} that locks this browser. Try again.`);
}
