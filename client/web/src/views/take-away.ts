import { type Packed, zipped } from "../notes/zip";
import { button } from "../ui/controls";
import { h } from "../ui/dom";
import { download } from "../ui/files";
import { icon } from "../ui/icons";
import { counted } from "../ui/words";
import type { Context } from "./context";

/** Downloads all that this browser holds, with no help from the relay, which may have lost some of it. */
export function takeAway(context: Context): HTMLElement {
  const news = h("p", { class: "muted", role: "status" });
  const run = async (): Promise<void> => {
    const notes = (await context.vault.list()).filter((note) => note.kind !== "folder");
    let count = 0;
    async function* held(): AsyncGenerator<Packed> {
      for (const { id, path, modified } of notes) {
        const bytes = await context.vault.readHeld(id);
        if (bytes === null) continue;
        count++;
        yield { path, modified, bytes };
      }
    }
    news.textContent = `Packing ${counted(notes.length, "file")}…`;
    let part = 0;
    try {
      for await (const archive of zipped(held())) download(++part === 1 ? "notes.zip" : `notes-${part}.zip`, archive);
    } finally {
      news.textContent = "";
    }
    const rest = notes.length - count;
    const lack = rest > 0 ? ` It lacks ${counted(rest, "file")} that this browser does not hold.` : "";
    news.textContent = `The download has ${counted(count, "file")}, and is not encrypted.${lack}`;
  };
  return h("div", { class: "stack" }, h("div", {}, button([icon("download"), "Download all notes"], run)), news);
}
