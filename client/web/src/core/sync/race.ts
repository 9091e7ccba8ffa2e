import { VaultError } from "../api";
import type { Random } from "../crypto/primitives";
import { isRefusal } from "../support/errors";
import { sleep } from "../support/tasks";

const ROUNDS: number = 60;
const RESENDS: number = 2;

/** Repeats `attempt` until it returns true, for as long as other writers keep moving the log's head. */
export async function racing(random: Random, attempt: () => Promise<boolean>): Promise<void> {
  let resends = 0;
  for (let round = 0; round < ROUNDS; round++) {
    try {
      if (await attempt()) return;
    } catch (error) {
      // A crash of the relay may have lost blobs, and the log will show why a token stopped working. Neither goes on.
      if (!isRefusal(error, "head_moved", "missing_blobs", "bad_token")) throw error;
      if (error.code !== "head_moved" && ++resends > RESENDS) throw error;
      await sleep(((random(1)[0] ?? 0) * Math.min(round * round, 64)) / 256);
    }
  }
  throw new VaultError("busy", `Other devices got their changes in first ${ROUNDS} times in a row. Try again.`);
}
