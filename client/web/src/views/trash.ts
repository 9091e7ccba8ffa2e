import type { DeletedNote } from "../core/api";
import { button, emptyState, rowParts } from "../ui/controls";
import { h } from "../ui/dom";
import { longList } from "../ui/long-list";
import { describeTime } from "../ui/words";
import { undelete } from "./actions";
import type { Context } from "./context";
import { loaded, page, TOP } from "./page";

export function trashView(context: Context, signal: AbortSignal): HTMLElement {
  const row = (note: DeletedNote): HTMLElement => {
    const restore = button("Restore", () => undelete(context, note));
    restore.setAttribute("aria-label", `Restore ${note.path}`);
    restore.dataset.key = note.id;
    const detail = `${describeTime(note.time)} on ${note.deviceName}`;
    return h("div", { class: "row" }, ...rowParts("note", note.path, detail, context.canWrite && restore));
  };
  const list = loaded(async () => {
    const notes = await context.vault.trash();
    if (notes.length === 0) return [emptyState("trash", "The trash is empty.")];
    return [
      h("div", { class: "group" }, longList(notes, row)),
      h(
        "p",
        { class: "muted" },
        "What was never sent stays here for 30 days. The rest stays until you run ",
        h("code", {}, "notewrap prune"),
        " on a Linux device.",
      ),
    ];
  });
  context.onNotes(() => list.reload(), signal);
  return page("Trash", TOP, list.element);
}
