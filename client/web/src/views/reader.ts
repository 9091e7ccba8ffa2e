import { addressOf, go } from "../app/routes";
import { parse, withTask } from "../markdown/parser";
import { render, type Surroundings } from "../markdown/renderer";
import { slugOf } from "../markdown/targets";
import { folderOf, isMarkdown } from "../notes/paths";
import { fill, h } from "../ui/dom";
import { toast } from "../ui/toast";
import { newNote } from "./actions";
import type { Context } from "./context";
import { Embeds } from "./embeds";

/** A text to read, with its links, pictures and tasks. */
export class Reader {
  readonly element: HTMLElement;
  private readonly article: HTMLElement = h("article", { class: "column prose", dir: "auto" });
  private readonly context: Context;
  private readonly embeds: Embeds;
  private readonly onEdit: (text: string) => void;
  /** The links and pictures that led nowhere when the text was drawn. */
  private missing: string[] = [];
  private path: string = "";

  constructor(context: Context, onEdit: (text: string) => void, signal: AbortSignal) {
    this.context = context;
    this.onEdit = onEdit;
    this.embeds = new Embeds(context, signal);
    this.element = h("div", { class: "scroll", tabindex: "0", role: "region", "aria-label": "The note" }, this.article);
  }

  /** Whether a note that the text links to has arrived since. */
  get isOutdated(): boolean {
    return this.missing.some((target) => this.context.catalogue.resolve(target, this.path) !== undefined);
  }

  show(text: string, path: string): void {
    this.path = path;
    this.missing = [];
    const parsed = isMarkdown(path) ? parse(text) : null;
    if (text.trim() === "") {
      fill(this.article, h("p", { class: "muted" }, "This note is empty."));
    } else if (parsed === null) {
      const reason =
        isMarkdown(path) &&
        h("p", { class: "muted" }, "This note is too large to lay out, so it is shown as it was typed.");
      fill(this.article, reason, h("pre", { class: "plain" }, text));
    } else {
      fill(this.article, render(parsed, this.surroundings(text)));
    }
  }

  scrollTo(heading: string): void {
    const headings = [...this.article.querySelectorAll<HTMLElement>("[data-slug]")];
    headings.find((element) => element.dataset.slug === slugOf(heading))?.scrollIntoView();
  }

  private surroundings(text: string): Surroundings {
    const tick = (line: number, isDone: boolean): void => this.onEdit(withTask(text, line, isDone));
    return {
      tick: this.context.canWrite ? tick : null,
      link: (target, heading) => this.link(target, heading),
      embed: (target, label) => {
        const note = this.context.catalogue.resolve(target, this.path);
        if (note === undefined) this.missing.push(target);
        return this.embeds.element(note, label || target);
      },
    };
  }

  private link(target: string, heading: string): HTMLElement {
    const note = target === "" ? undefined : this.context.catalogue.resolve(target, this.path);
    const isMissing = target !== "" && note === undefined;
    if (isMissing) this.missing.push(target);
    const follow = (event: Event): void => {
      if (note && event instanceof MouseEvent && (event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (note) go({ view: "note", id: note.id, heading });
      else if (!isMissing) this.scrollTo(heading);
      else if (this.context.canWrite) newNote(this.context, target.includes("/") ? "" : folderOf(this.path), target);
      else toast("There is no such note.");
    };
    const href = note ? addressOf({ view: "note", id: note.id }) : location.hash;
    return h("a", { href, class: isMissing && "missing", title: isMissing && "No such note yet", onclick: follow });
  }
}
