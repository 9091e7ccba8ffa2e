import { type Storage, VaultError } from "../api";
import type { Hex } from "../support/bytes";
import { json, parseRecord } from "./records";

/** Who this device is. It is written once, with its first log. */
export interface Identity {
  readonly url: string;
  readonly account: string;
  readonly name: string;
  readonly secret: Hex;
}

const KEY: string = "device";
/** Of the layout of all records. */
const VERSION: number = 1;

export async function loadIdentity(storage: Storage): Promise<Identity> {
  const bytes = await storage.get(KEY);
  if (!bytes) throw new VaultError("no_vault", "This browser holds no vault, or has cleared its data. Join again.");
  const identity = parseRecord<Identity & { version: number }>(bytes, KEY);
  if (identity.version === VERSION) return identity;
  throw new VaultError(
    "newer_format",
    "A newer Notewrap wrote this browser's data, which is untouched. Reload the app.",
  );
}

export async function requireNoIdentity(storage: Storage): Promise<void> {
  if (await storage.get(KEY)) throw new VaultError("occupied", "This browser holds a vault already. Sign out first.");
}

export function saveIdentity(storage: Storage, identity: Identity): Promise<void> {
  return storage.commit(new Map([[KEY, json({ version: VERSION, ...identity })]]));
}
