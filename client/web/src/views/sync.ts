import { addressOf } from "../app/routes";
import { folderOf } from "../notes/paths";
import { banner, button, progressBar } from "../ui/controls";
import { fill, h } from "../ui/dom";
import { icon } from "../ui/icons";
import { longList } from "../ui/long-list";
import { describeSize, describeTime } from "../ui/words";
import type { Context } from "./context";
import { noteRow } from "./note-row";
import { page, section, TOP } from "./page";
import { syncSummary } from "./sync-summary";
import { takeAway } from "./take-away";

const REVOKED: string =
  "This browser was revoked. You can still read what it has. Download the notes if some were not sent, then sign out and join again.";

/** How syncing stands, and what has not been sent. */
export function syncView(context: Context, signal: AbortSignal): HTMLElement {
  const state = h("div", { class: "stack" });
  const facts = h("dl");
  const unsent = h("div");
  const rescue = takeAway(context);
  const showStatus = (): void => {
    const { status, progress } = context;
    const summary = syncSummary(status, progress);
    const failure = status.failure && banner("note", status.failure.message);
    fill(
      state,
      h("p", { class: "sync large" }, h("span", { class: `dot ${summary.tone}` }), summary.text),
      progress && progressBar(progress),
      status.isRevoked
        ? banner("note", REVOKED, h("a", { href: addressOf({ view: "settings" }) }, "Settings"))
        : failure,
      status.needsLinux && banner("note", status.needsLinux.message),
    );
    rescue.hidden = summary.tone !== "bad";
    const usage = status.usage && `${describeSize(status.usage.used)} of ${describeSize(status.usage.quota)}`;
    const rows: [string, string | null][] = [
      ["Last synced", status.lastSync === null ? "Never" : describeTime(status.lastSync)],
      ["Notes", status.notes.toLocaleString("en")],
      ["Account", status.account],
      ["Relay", status.url],
      ["Space on the relay", usage],
      ["Fingerprint", status.fingerprint],
    ];
    fill(facts, ...rows.flatMap(([name, value]) => (value === null ? [] : [h("dt", {}, name), h("dd", {}, value)])));
  };
  const showUnsent = (): void => {
    const notes = context.catalogue.all().filter((note) => note.isUnsent && note.kind !== "folder");
    const others = context.status.unsent - notes.length;
    const list = longList(notes, (note) => noteRow(note, folderOf(note.path)));
    fill(
      unsent,
      context.status.unsent > 0 &&
        section(
          "Only in this browser",
          notes.length > 0 && h("div", { class: "group" }, list),
          others > 0 && h("p", { class: "muted" }, `Deletions and new folders: ${others}`),
        ),
    );
  };
  const show = (): void => {
    showStatus();
    showUnsent();
  };
  show();
  context.onStatus(show, signal);
  context.onNotes(showUnsent, signal);
  const syncNow = button([icon("sync"), "Sync now"], () => context.vault.sync());
  return page("Sync", TOP, state, rescue, h("div", {}, syncNow), unsent, section("This vault", facts));
}
