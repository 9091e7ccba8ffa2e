import type { VerifiedLog } from "../log/verified-log";
import type { RelayClient } from "../relay/client";
import { LARGEST_NUMBER } from "../support/binary";
import { hasCode } from "../support/errors";
import { sleep } from "../support/tasks";

const WAIT_SECONDS: number = 50;
/** Edits that come within this time go in one entry. */
const GATHERING_MILLISECONDS: number = 800;
/** So that a relay which answers at once is not asked without end. */
const LEAST_PAUSE_MILLISECONDS: number = 250;
const LONGEST_PAUSE_MILLISECONDS: number = 60_000;

/** Syncs whenever the relay has news or a note has changed here, and again after a failure. */
export class Live {
  private isStopped: boolean = false;
  private interruption: AbortController = new AbortController();
  private timer: ReturnType<typeof setTimeout> | undefined;

  /** @param sync Reports its own failures. */
  constructor(
    private readonly log: VerifiedLog,
    private readonly client: RelayClient,
    private readonly sync: () => Promise<void>,
  ) {}

  /** Ends once it is stopped, or the device is revoked. It never throws. */
  async run(): Promise<void> {
    let failures = 0;
    while (!this.isStopped && !this.log.isRevoked) {
      this.interruption = new AbortController();
      const { signal } = this.interruption;
      try {
        await this.sync().catch((error: unknown) => {
          // Other devices' changes still come, and a prune is one of them.
          if (!hasCode(error, "quota_full")) throw error;
        });
        await this.awaitNews(signal, () => {
          failures = 0;
        });
      } catch {
        if (signal.aborted || this.log.isRevoked) continue;
        await sleep(Math.min(1000 * 2 ** failures++, LONGEST_PAUSE_MILLISECONDS), signal).catch(() => undefined);
      }
    }
  }

  syncNow(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.interruption.abort();
  }

  syncSoon(): void {
    this.timer ??= setTimeout(() => this.syncNow(), GATHERING_MILLISECONDS);
  }

  stop(): void {
    this.isStopped = true;
    this.syncNow();
  }

  /** The answer is only a hint. The sync that follows verifies all. */
  private async awaitNews(signal: AbortSignal, onAnswer: () => void): Promise<void> {
    while (true) {
      const { head, keyringEntry } = this.log.chain;
      const request = { from: head.sequence + 1, bodiesFrom: LARGEST_NUMBER, slotsHeld: keyringEntry.hash };
      const [page] = await Promise.all([
        this.client.readLog({ ...request, waitSeconds: WAIT_SECONDS }, signal),
        sleep(LEAST_PAUSE_MILLISECONDS, signal),
      ]);
      onAnswer();
      if (page.head.hash !== head.hash || this.client.isFormerMember) return;
    }
  }
}
