import { type Child, h } from "../ui/dom";

/** The frame of every screen that comes before the notes. */
export function card(title: string, ...children: Child[]): HTMLElement {
  const logo = h("img", { class: "logo", src: "icon.svg", alt: "" });
  return h("div", { class: "card" }, logo, h("h1", { tabindex: "-1" }, title), ...children);
}

export function cardScreen(...children: Child[]): HTMLElement {
  return h("main", { class: "card-screen" }, ...children);
}
