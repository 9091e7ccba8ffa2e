import { go, type Route } from "../app/routes";
import { banner, button, iconButton, progressBar } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { failureOf } from "../worker/protocol";

export const TOP: Route = { view: "folder", path: "" };

export function backButton(route: () => Route): HTMLElement {
  const element = iconButton("back", "Back", () => go(route()));
  element.classList.toggle("narrow-only", route().view === "folder");
  return element;
}

/** A view with a title, and a body that scrolls. */
export function page(title: string, back: Route, ...children: Child[]): HTMLElement {
  const header = h(
    "header",
    { class: "bar" },
    backButton(() => back),
    h("h1", { tabindex: "-1" }, title),
  );
  return h(
    "section",
    { class: "view" },
    header,
    h("div", { class: "scroll" }, h("div", { class: "column stack" }, ...children)),
  );
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return h("section", { class: "stack" }, h("h2", {}, title), ...children);
}

export interface Loaded {
  readonly element: HTMLElement;
  reload(): Promise<void>;
}

/** Shows progress until `load` is done, and then its result, or its failure with a way to try again. */
export function loaded(load: () => Promise<Child[]>): Loaded {
  const element = h("div", { class: "stack" }, progressBar(null, "Loading…"));
  let latest = 0;
  const reload = async (): Promise<void> => {
    latest++;
    const turn = latest;
    const children = await load().catch((error: unknown) => [
      banner("warning", failureOf(error).message, button("Try again", reload)),
    ]);
    if (turn === latest) fill(element, ...children);
  };
  void reload();
  return { element, reload };
}
