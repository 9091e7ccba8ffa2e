import type { Entry } from "../format/entry";
import type { LogFetcher } from "../log/log-fetcher";
import { isRefusal } from "../support/errors";
import { batches } from "../support/tasks";

const BYTES_IN_REQUEST: number = 900_000;

/**
 * Sends a relay the entries that it has lost, if they are changes that need no blob, as most of a browser's own are.
 * No Linux device may have seen those. Anything else is left to one, since this device keeps no blobs or old slots.
 *
 * @returns False if it has sent nothing.
 */
export async function refill({ log, client }: LogFetcher, relayHead: number): Promise<boolean> {
  if (log.isReadOnly) return false;
  const lost: Entry[] = [];
  for (let sequence = relayHead + 1; sequence <= log.chain.head.sequence; sequence++) {
    const item = await log.entries.item(sequence);
    if (item.header.kind !== "change" || item.header.blobs.length > 0 || !item.body) return false;
    lost.push(item);
  }
  try {
    const size = (entry: Entry): number => entry.header.encoded.length + (entry.body?.length ?? 0) + 8;
    for (const batch of batches(lost, BYTES_IN_REQUEST, size)) await client.refill(batch);
  } catch (error) {
    // Another device got in first. The log will show with what.
    if (!isRefusal(error, "head_moved")) throw error;
  }
  return true;
}
