import type { Failure, Status, Storage } from "../api";
import type { Ledger } from "../log/ledger";
import { isCheckpointDue } from "../log/replay-cost";
import { json, parseRecord } from "../store/records";
import { hasCode } from "../support/errors";

interface Outcome {
  readonly lastSync: number | null;
  readonly failure: Failure | null;
}

const KEY: string = "health";

/** How the last sync went. It is stored if there is room, and nothing depends on that. */
export class Health {
  constructor(
    private readonly storage: Storage,
    public outcome: Outcome = { lastSync: null, failure: null },
  ) {}

  static async load(storage: Storage): Promise<Health> {
    const bytes = await storage.get(KEY);
    return new Health(storage, bytes && parseRecord<Outcome>(bytes, KEY));
  }

  noteSuccess(time: number): Promise<void> {
    return this.save({ lastSync: time, failure: null });
  }

  noteFailure({ code, message }: Failure): Promise<void> {
    return this.save({ lastSync: this.outcome.lastSync, failure: { code, message } });
  }

  needsLinux(ledger: Ledger): Status["needsLinux"] {
    const code = this.outcome.failure?.code;
    if (code === "relay_forked" || code === "relay_damaged" || code === "relay_forgot") {
      const message =
        "Run 'notewrap sync' on a Linux device, and 'notewrap repair' if that asks for it. If this browser still " +
        "cannot sync, download its notes, since the relay may lack some. Then sign out, and join again.";
      return { job: "repair", message };
    }
    if (code === "quota_full")
      return { job: "prune", message: "To free room on the relay, run 'notewrap prune' on a Linux device." };
    if (!isCheckpointDue(ledger)) return null;
    const message =
      "New devices need a checkpoint, which only a Linux device writes. Change any note on one, and sync it.";
    return { job: "checkpoint", message };
  }

  private async save(outcome: Outcome): Promise<void> {
    this.outcome = outcome;
    try {
      await this.storage.commit(new Map([[KEY, json(outcome)]]));
    } catch (error) {
      if (!hasCode(error, "storage_full")) throw error;
    }
  }
}
