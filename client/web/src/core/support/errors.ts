import { VaultError } from "../api";

/** Data that does not decode, open or obey the format. It is its writer's fault. */
export class FormatError extends Error {}

/** An entry of a version that this client does not know. */
export class NewerFormat extends Error {}

/** A body or a blob that the log names, and that the relay does not give. It is never its writer's fault. */
export class Unavailable extends Error {}

/** The relay's "no". */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function demand(condition: boolean, reason: string): asserts condition {
  if (!condition) throw new FormatError(reason);
}

/** Null where the work meets data that was written wrongly. */
export async function unlessMalformed<Value>(work: () => Promise<Value>): Promise<Value | null> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof FormatError) return null;
    throw error;
  }
}

export function isRefusal(error: unknown, ...codes: string[]): error is Refusal {
  return error instanceof Refusal && codes.includes(error.code);
}

export function hasCode(error: unknown, ...codes: VaultError["code"][]): boolean {
  return error instanceof VaultError && codes.includes(error.code);
}

export function relayDamaged(reason: string): VaultError {
  return new VaultError("relay_damaged", `The relay's data is damaged: ${reason}. No note was changed.`);
}

export function stateDamaged(reason: string): VaultError {
  return new VaultError("state_damaged", `This device's data is damaged: ${reason}. Sign out, and join again.`);
}

export function cancelled(): VaultError {
  return new VaultError("cancelled", "That was cancelled.");
}

export function revoked(): VaultError {
  return new VaultError(
    "revoked",
    "This device has been removed from the vault. The notes that it has stay readable, but it cannot sync.",
  );
}

/** The error that a caller of the core gets for any failure inside it. */
export function explain(error: unknown): VaultError {
  if (error instanceof VaultError) return error;
  if (error instanceof Unavailable) return relayDamaged(error.message);
  if (error instanceof Refusal) return explainRefusal(error);
  if (error instanceof NewerFormat) {
    return new VaultError(
      "newer_format",
      "The relay sent an entry that needs a newer Notewrap, or that is damaged. No note was changed. Upgrade to sync.",
    );
  }
  if (error instanceof Error && error.name === "NotSupportedError") {
    return new VaultError("unsupported", "This browser's Web Crypto lacks Ed25519 or X25519. Use a newer browser.");
  }
  return new VaultError("failed", `That failed: ${error instanceof Error ? error.message : String(error)}`);
}

export async function explained<Value>(work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    throw explain(error);
  }
}

function explainRefusal(refusal: Refusal): VaultError {
  const words = `The relay says: ${refusal.message.slice(0, 300)}`;
  switch (refusal.code) {
    case "login_refused":
      return new VaultError(
        "relay_forgot",
        "The relay no longer knows this account or this device. Sync or repair on a Linux device. Changes are kept.",
      );
    case "quota_full":
      return new VaultError(
        "quota_full",
        "The account's quota is full. Changes are kept. Delete what you do not need, and prune on a Linux device.",
      );
    case "read_only":
      return new VaultError("read_only", "This device is read-only. Do that on a device that may write.");
    case "upgrade_required":
    case "not_found":
      return new VaultError("newer_format", "The relay is older than this client. Its operator has to upgrade it.");
    case "wrong_url":
      return new VaultError("invalid_input", `Use the address that the relay's operator gives. ${words}`);
    case "head_moved":
    case "missing_blobs":
    case "bad_token":
    case "bad_challenge":
    case "too_slow":
    case "rate_limited":
    case "unavailable":
      return new VaultError("busy", `The relay cannot serve now. Changes are kept. ${words}`);
    default:
      return new VaultError("failed", `The relay refused a request. Changes are kept. ${words}`);
  }
}
