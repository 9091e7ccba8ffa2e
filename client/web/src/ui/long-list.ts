import { button } from "./controls";
import { h } from "./dom";

const PAGE: number = 100;

export interface Shown {
  count: number;
}

/** A list that makes its rows as they are scrolled to. `shown` keeps its length when it is made again. */
export function longList<Item>(
  items: readonly Item[],
  row: (item: Item) => Node,
  shown: Shown = { count: 0 },
): HTMLElement {
  const list = h("ul", { class: "rows" });
  const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && grow(PAGE));
  const more = button("Show more", () => grow(PAGE), "quiet");
  const grow = (count: number): void => {
    const start = list.children.length;
    for (const item of items.slice(start, start + count)) list.append(h("li", {}, row(item)));
    shown.count = list.children.length;
    observer.disconnect();
    if (shown.count < items.length) observer.observe(more);
    else more.hidden = true;
  };
  grow(Math.max(shown.count, PAGE));
  return h("div", { class: "long-list" }, list, more);
}
