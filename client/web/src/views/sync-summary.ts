import type { Progress, Status } from "../core/api";
import { counted, describeProgress } from "../ui/words";

export interface SyncSummary {
  readonly tone: "good" | "waiting" | "bad";
  readonly text: string;
}

/** The status in a few words. */
export function syncSummary(status: Status, progress: Progress | null): SyncSummary {
  const unsent = `${counted(status.unsent, "change")} not sent`;
  const withUnsent = (text: string): string => (status.unsent > 0 ? `${text} · ${unsent}` : text);
  if (status.isRevoked) return { tone: "bad", text: withUnsent("Revoked") };
  if (status.failure?.code === "unreachable") return { tone: "waiting", text: withUnsent("Offline") };
  if (status.failure !== null) return { tone: "bad", text: withUnsent("Not syncing") };
  if (progress !== null) return { tone: "waiting", text: describeProgress(progress) };
  if (status.unsent > 0) return { tone: "waiting", text: unsent };
  if (status.needsLinux !== null) return { tone: "waiting", text: "Needs a Linux device" };
  if (status.lastSync === null) return { tone: "waiting", text: "Syncing…" };
  return { tone: "good", text: status.isReadOnly ? "Synced · read-only" : "Synced" };
}
