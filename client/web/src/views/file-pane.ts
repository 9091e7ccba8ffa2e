import type { Note } from "../core/api";
import { nameOf } from "../notes/paths";
import { button, emptyState } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { download } from "../ui/files";
import { icon } from "../ui/icons";
import { isMedia, MediaShelf } from "../ui/media";
import { describeSize } from "../ui/words";
import type { Context } from "./context";
import { LARGEST_UNASKED } from "./embeds";
import { loaded } from "./page";

export async function downloadNote(context: Context, note: Note): Promise<void> {
  download(nameOf(note.path), (await context.vault.read(note.id)).bytes);
}

/** A file that cannot be edited here. It is shown if it is a picture, a sound or a film, and can be downloaded. */
export function filePane(context: Context, note: Note, signal: AbortSignal): HTMLElement {
  const shelf = new MediaShelf();
  signal.addEventListener("abort", () => shelf.dispose());
  let isWanted = note.size <= LARGEST_UNASKED;
  const show = (): Promise<void> => {
    isWanted = true;
    return content.reload();
  };
  const load = async (): Promise<Child[]> => {
    const save = button([icon("download"), `Download (${describeSize(note.size)})`], () => downloadNote(context, note));
    if (!isMedia(note.path))
      return [emptyState("file", "This file is not UTF-8 text, or is too long to edit. It stays as it is.", save)];
    if (!isWanted)
      return [
        emptyState("image", "This file is large, so it is fetched only when you ask.", button("Show it", show), save),
      ];
    const { bytes } = await context.vault.read(note.id);
    return [h("div", { class: "empty media" }, await shelf.element(note.path, bytes, nameOf(note.path)), save)];
  };
  const content = loaded(load);
  return h("div", { class: "scroll" }, h("div", { class: "column" }, content.element));
}
