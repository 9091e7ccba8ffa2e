import type { SearchHit } from "../core/api";
import { folderOf } from "../notes/paths";
import { emptyState } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { counted } from "../ui/words";
import { noteRow } from "./note-row";

export const MOST_HITS: number = 50;
/** How many characters of a line are shown before the match. */
const LEAD: number = 24;

function excerpt(line: string, query: string): HTMLElement {
  const match = new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu").exec(line);
  if (match === null) return h("span", {}, line);
  const before = [...line.slice(0, match.index).trimStart()];
  const lead = (before.length > LEAD ? "…" : "") + before.slice(-LEAD).join("");
  return h("span", {}, lead, h("mark", {}, match[0]), line.slice(match.index + match[0].length));
}

export function searchResults(hits: readonly SearchHit[], query: string): Child[] {
  if (hits.length === 0) return [h("div", { role: "status" }, emptyState("search", "No note has that text."))];
  const row = (hit: SearchHit): HTMLElement => {
    const folder = folderOf(hit.note.path);
    const line = hit.lines[0];
    const detail = h(
      "span",
      { class: "lines" },
      folder !== "" && h("span", {}, folder),
      line && excerpt(line.text, query),
    );
    return h("li", {}, noteRow(hit.note, detail));
  };
  const summary = hits.length < MOST_HITS ? counted(hits.length, "result") : `The first ${MOST_HITS} results`;
  return [h("h2", {}, h("span", { role: "status" }, summary)), h("ul", { class: "rows" }, ...hits.map(row))];
}
