import type { Bytes, Storage } from "../api";
import { fromUtf8, utf8 } from "../support/bytes";
import { stateDamaged } from "../support/errors";

/** What one commit does to the records. */
export type Changes = Map<string, Bytes | null>;

export function json(value: unknown): Bytes {
  return utf8(JSON.stringify(value));
}

export async function requireRecord(storage: Storage, key: string): Promise<Bytes> {
  const bytes = await storage.get(key);
  if (!bytes) throw stateDamaged(`the record '${key}' is missing`);
  return bytes;
}

/** The storage vouches for a record's bytes, so its shape is the one that was written. */
export function parseRecord<Value>(bytes: Bytes, key: string): Value {
  try {
    return JSON.parse(fromUtf8(bytes) ?? "");
  } catch {
    throw stateDamaged(`the record '${key}' is malformed`);
  }
}

export async function requireJson<Value>(storage: Storage, key: string): Promise<Value> {
  return parseRecord(await requireRecord(storage, key), key);
}
