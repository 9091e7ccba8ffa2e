import { addressOf, go } from "../app/routes";
import type { Conflict, Note } from "../core/api";
import { titleOf } from "../notes/paths";
import { button, emptyState, rowParts } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { icon } from "../ui/icons";
import { longList } from "../ui/long-list";
import { describeSize, describeTime } from "../ui/words";
import type { Context } from "./context";
import { difference } from "./difference";
import { noteRow } from "./note-row";
import { loaded, page, TOP } from "./page";

function row(conflict: Conflict): HTMLElement {
  const detail = `The copy is from ${conflict.deviceName ?? "another device"}, ${describeTime(conflict.copy.modified)}`;
  const attributes = {
    class: "row",
    href: addressOf({ view: "conflict", id: conflict.copy.id }),
    "data-key": conflict.copy.id,
  };
  return h(
    "a",
    attributes,
    ...rowParts("copies", titleOf((conflict.note ?? conflict.copy).path), detail, icon("forward")),
  );
}

export function conflictsView(context: Context, signal: AbortSignal): HTMLElement {
  const list = loaded(async () => {
    const conflicts = await context.vault.conflicts();
    if (conflicts.length === 0) return [emptyState("check", "There are no conflicts.")];
    return [
      h("p", { class: "muted" }, "Two devices changed these in ways that could not be merged. Both versions are kept."),
      h("div", { class: "group" }, longList(conflicts, row)),
    ];
  });
  context.onNotes(() => list.reload(), signal);
  return page("Conflicts", TOP, list.element);
}

async function comparison(context: Context, { copy, note }: Conflict): Promise<Child[]> {
  const keep = (choice: "note" | "copy" | "both") => async (): Promise<void> => {
    await context.vault.resolve(copy.id, choice);
    go({ view: "conflicts" }, "replace");
  };
  const side = async (label: string, { id }: Note) => ({ label, bytes: (await context.vault.read(id)).bytes });
  const link = (label: string, version: Note): HTMLElement =>
    noteRow(version, `${label} · ${describeSize(version.size)}`);
  const areTexts = note?.kind === "text" && copy.kind === "text";
  const choices = note
    ? [button("Keep the note", keep("note")), button("Keep the copy", keep("copy")), button("Keep both", keep("both"))]
    : [button("Delete the copy", keep("note")), button("Keep it as a note", keep("both"))];
  return [
    h("div", { class: "group" }, note && link("The note", note), link("The copy", copy)),
    areTexts && (await difference(context, await side("The note", note), await side("The copy", copy))),
    h(
      "p",
      { class: "muted" },
      note ? "To combine them, edit the note, and then keep it." : "The note itself was deleted.",
    ),
    context.canWrite && h("div", { class: "buttons even" }, ...choices),
  ];
}

export function conflictView(context: Context, copyId: string, signal: AbortSignal): HTMLElement {
  const content = loaded(async () => {
    const conflict = (await context.vault.conflicts()).find(({ copy }) => copy.id === copyId);
    return conflict ? comparison(context, conflict) : [emptyState("check", "This conflict has been resolved.")];
  });
  context.onNotes(() => content.reload(), signal);
  return page("Conflict", { view: "conflicts" }, content.element);
}
