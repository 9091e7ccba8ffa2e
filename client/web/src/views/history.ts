import { go } from "../app/routes";
import type { Note, Revision } from "../core/api";
import { nameOf, titleOf } from "../notes/paths";
import { button, emptyState, rowParts } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { download } from "../ui/files";
import { icon } from "../ui/icons";
import { longList } from "../ui/long-list";
import { toast } from "../ui/toast";
import { describeSize, describeTime } from "../ui/words";
import type { Context } from "./context";
import { difference } from "./difference";
import { loaded, page } from "./page";

const VERBS: Record<Revision["kind"], string> = {
  added: "Added",
  edited: "Edited",
  renamed: "Renamed",
  deleted: "Deleted",
};

async function version(context: Context, note: Note, revision: Revision): Promise<Child[]> {
  const read = (): ReturnType<Context["vault"]["readRevision"]> =>
    context.vault.readRevision(note.id, revision.revision);
  const restore = async (): Promise<void> => {
    const bytes = await read();
    const receipt = await context.vault.write((await context.vault.read(note.id)).base, bytes);
    go({ view: "note", id: receipt.note.id });
    toast(`Restored the version of ${describeTime(revision.time)}.`);
  };
  const buttons = h(
    "div",
    { class: "buttons" },
    button("Download", async () => download(nameOf(revision.path), await read()), "quiet"),
    context.canWrite && button("Restore this version", restore),
  );
  if (note.kind !== "text") return [buttons];
  const now = { label: "Now", bytes: (await context.vault.read(note.id)).bytes };
  return [await difference(context, now, { label: "This version", bytes: await read() }), buttons];
}

function row(context: Context, note: Note, revision: Revision): HTMLElement {
  const from = revision.previousPath !== null && ` from ${revision.previousPath}`;
  const detail = `${VERBS[revision.kind]}${from || ""} on ${revision.deviceName} · ${describeSize(revision.size)}`;
  const summary = h(
    "summary",
    { class: "row" },
    ...rowParts("clock", describeTime(revision.time), detail, icon("forward")),
  );
  const element = h("details", { class: "version" }, summary);
  element.addEventListener("toggle", () => element.append(loaded(() => version(context, note, revision)).element), {
    once: true,
  });
  return element;
}

export function historyView(context: Context, note: Note, signal: AbortSignal): HTMLElement {
  const list = loaded(async () => {
    const revisions = await context.vault.history(note.id);
    if (revisions.length === 0) return [emptyState("clock", "A note’s history starts when it is first sent.")];
    return [
      h(
        "div",
        { class: "group" },
        longList(revisions, (revision) => row(context, note, revision)),
      ),
    ];
  });
  context.onNotes((hasChanged) => hasChanged(note.id) && list.reload(), signal);
  return page(`History of ${titleOf(note.path)}`, { view: "note", id: note.id }, list.element);
}
