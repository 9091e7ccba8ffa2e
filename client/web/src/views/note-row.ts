import { addressOf } from "../app/routes";
import type { Note } from "../core/api";
import { titleOf } from "../notes/paths";
import { rowParts } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import type { IconName } from "../ui/icons";
import { isMedia } from "../ui/media";

function iconOf(note: Note): IconName {
  if (note.conflictOf !== null) return "copies";
  if (isMedia(note.path)) return "image";
  return note.kind === "text" ? "note" : "file";
}

export function noteRow(note: Note, detail: Child): HTMLElement {
  const unsent =
    note.isUnsent &&
    h("span", { class: "dot waiting", role: "img", "aria-label": "Not sent yet", title: "Not sent yet" });
  const attributes = { class: "row", href: addressOf({ view: "note", id: note.id }), "data-key": note.id };
  return h("a", attributes, ...rowParts(iconOf(note), titleOf(note.path), detail, unsent));
}
