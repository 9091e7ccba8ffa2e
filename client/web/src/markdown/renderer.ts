// Makes elements from Markdown's tokens. No text of a note is ever parsed as HTML.

import type { Token } from "markdown-it";
import { h } from "../ui/dom";
import { icon } from "../ui/icons";
import type { Parsed } from "./parser";
import { slugOf, type Target, targetOf, wikiTargetOf } from "./targets";

/** What a rendered note needs from the vault. */
export interface Surroundings {
  /** An empty element, which gets the link's text. */
  link(path: string, heading: string): HTMLElement;
  embed(path: string, label: string): HTMLElement;
  /** Null if tasks cannot be ticked. */
  readonly tick: ((line: number, isDone: boolean) => void) | null;
}

const TAGS = [
  "p",
  "h1",
  "h2",
  "h3",
  "h4",
  "h5",
  "h6",
  "ul",
  "ol",
  "li",
  "blockquote",
  "table",
  "thead",
  "tbody",
  "tr",
  "th",
  "td",
  "em",
  "strong",
  "s",
] as const;

function link(target: Target, surroundings: Surroundings): HTMLElement {
  if (target.kind === "vault") return surroundings.link(target.path, target.heading);
  if (target.kind === "refused") return h("span");
  return h("a", { href: target.url.href, target: "_blank", rel: "noopener noreferrer" });
}

function image(target: Target, label: string, surroundings: Surroundings): HTMLElement {
  if (target.kind === "vault") return surroundings.embed(target.path, label);
  const element = link(target, surroundings);
  const place = target.kind === "outside" ? `Open it on ${target.url.host}` : "Not shown";
  element.className = "placeholder";
  element.append(icon("image"), `${label || "Image"} · ${place}`);
  return element;
}

function container(token: Token, surroundings: Surroundings): HTMLElement {
  if (token.type === "link_open") return link(targetOf(token.attrGet("href") ?? ""), surroundings);
  const tag = token.hidden ? "span" : (TAGS.find((known) => known === token.tag) ?? "span");
  const alignment = /^text-align:(center|right)$/.exec(token.attrGet("style") ?? "")?.[1];
  return h(tag, { class: alignment, start: token.attrGet("start") ?? undefined });
}

function leaf(token: Token, surroundings: Surroundings): Node | string {
  switch (token.type) {
    case "code_inline":
      return h("code", {}, token.content);
    case "fence":
    case "code_block":
      return h("pre", { tabindex: "0" }, h("code", {}, token.content));
    case "hr":
      return h("hr");
    case "softbreak":
    case "hardbreak":
      return h("br");
    case "image":
      return image(targetOf(token.attrGet("src") ?? ""), token.content, surroundings);
    case "wiki_embed": {
      const { target, label } = wikiTargetOf(token.content);
      return image(target, label, surroundings);
    }
    case "wiki_link": {
      const { target, label } = wikiTargetOf(token.content);
      const element = link(target, surroundings);
      element.append(label);
      return element;
    }
    default:
      return token.content;
  }
}

/** If the text of a list item starts with `[ ]` or `[x]`, takes that out of the token and gives the box for it. */
function takeTask(inline: Token, firstLine: number, surroundings: Surroundings): HTMLInputElement | null {
  const first = inline.children?.[0];
  const marker = /^\[([ xX])\](\s|$)/.exec(inline.content);
  if (marker === null || inline.map === null || first?.type !== "text") return null;
  first.content = first.content.slice(marker[0].length);
  const line = firstLine + inline.map[0];
  const box: HTMLInputElement = h("input", {
    type: "checkbox",
    checked: marker[1] !== " ",
    disabled: surroundings.tick === null,
    "aria-label": inline.content.slice(marker[0].length, 200) || "Task",
    "data-key": `task ${line}`,
    onchange: () => surroundings.tick?.(line, box.checked),
  });
  return box;
}

function append(root: ParentNode, tokens: readonly Token[], firstLine: number, surroundings: Surroundings): void {
  const open: HTMLElement[] = [];
  for (const [index, token] of tokens.entries()) {
    const parent = open.at(-1) ?? root;
    if (token.nesting === 1) {
      const element = container(token, surroundings);
      parent.append(element);
      open.push(element);
    } else if (token.nesting === -1) {
      const element = open.pop();
      if (element && token.type === "heading_close") element.dataset.slug = slugOf(element.textContent ?? "");
    } else if (token.type === "inline") {
      const startsItem = tokens[index - 1]?.type === "paragraph_open" && tokens[index - 2]?.type === "list_item_open";
      const box = startsItem ? takeTask(token, firstLine, surroundings) : null;
      if (box) open.at(-2)?.classList.add("task");
      if (box) open.at(-2)?.prepend(box);
      append(parent, token.children ?? [], firstLine, surroundings);
    } else {
      parent.append(leaf(token, surroundings));
    }
  }
}

export function render({ frontMatter, firstLine, tokens }: Parsed, surroundings: Surroundings): DocumentFragment {
  const fragment = document.createDocumentFragment();
  if (frontMatter !== null) {
    fragment.append(h("details", { class: "properties" }, h("summary", {}, "Properties"), h("pre", {}, frontMatter)));
  }
  append(fragment, tokens, firstLine, surroundings);
  return fragment;
}
