import type { Bytes } from "../core/api";
import { h } from "../ui/dom";
import { counted } from "../ui/words";
import type { Context } from "./context";

export interface Side {
  readonly label: string;
  readonly bytes: Bytes;
}

const MOST_LINES: number = 2000;

function line(text: string): HTMLElement {
  const content = text.slice(1).replace(/\r$/, "");
  if (text.startsWith("@")) return h("hr");
  if (text.startsWith("-")) return h("del", {}, content);
  return text.startsWith("+") ? h("ins", {}, content) : h("span", {}, content);
}

/** The lines in which two versions differ. */
export async function difference(context: Context, old: Side, next: Side): Promise<HTMLElement> {
  const all = await context.connection.wasm.unifiedDiff(old.bytes, next.bytes);
  if (all === null) return h("p", { class: "muted" }, "These are not texts, so they cannot be compared.");
  if (all.length === 0) return h("p", { class: "muted" }, "The two texts are the same.");
  const lines = all.slice(1).filter((text) => !text.startsWith("\\"));
  const rest = lines.length - MOST_LINES;
  return h(
    "div",
    { class: "difference" },
    h("div", { class: "legend" }, h("del", {}, old.label), h("ins", {}, next.label)),
    ...lines.slice(0, MOST_LINES).map(line),
    rest > 0 && h("span", { class: "muted" }, `And ${counted(rest, "more line")}.`),
  );
}
