import { addressOf } from "../app/routes";
import type { Note } from "../core/api";
import { nameOf } from "../notes/paths";
import { h } from "../ui/dom";
import { icon } from "../ui/icons";
import { isMedia, MediaShelf } from "../ui/media";
import { describeSize } from "../ui/words";
import { failureOf } from "../worker/protocol";
import type { Context } from "./context";

/** A larger file is fetched only when the user asks. */
export const LARGEST_UNASKED: number = 16 << 20;

/** The vault's pictures in one open note. Each is fetched as it comes into view, and kept while the note is drawn anew. */
export class Embeds {
  private readonly context: Context;
  private readonly shelf: MediaShelf = new MediaShelf();
  private readonly fetched: Map<string, HTMLElement> = new Map();
  private readonly waiting: WeakMap<Element, () => Promise<void>> = new WeakMap();
  private readonly observer: IntersectionObserver = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.isIntersecting) void this.waiting.get(entry.target)?.();
  });

  constructor(context: Context, signal: AbortSignal) {
    this.context = context;
    signal.addEventListener("abort", () => {
      this.observer.disconnect();
      this.shelf.dispose();
    });
  }

  element(note: Note | undefined, label: string): HTMLElement {
    if (note === undefined) return h("span", { class: "placeholder" }, icon("image"), `${label} · Not in the vault`);
    const known = this.fetched.get(note.hash);
    if (known) return known.cloneNode() as HTMLElement;
    const text = h("span", {}, `${nameOf(note.path)} · ${describeSize(note.size)}`);
    const address = addressOf({ view: "note", id: note.id });
    const placeholder = h(
      "a",
      { class: "placeholder", href: address },
      icon(isMedia(note.path) ? "image" : "file"),
      text,
    );
    if (!isMedia(note.path) || note.size > LARGEST_UNASKED) return placeholder;
    this.waiting.set(placeholder, async () => {
      this.observer.unobserve(placeholder);
      placeholder.ariaBusy = "true";
      try {
        const media = await this.shelf.element(note.path, (await this.context.vault.read(note.id)).bytes, label);
        this.fetched.set(note.hash, media);
        placeholder.replaceWith(media);
        media.addEventListener("error", () => {
          this.fetched.delete(note.hash);
          placeholder.ariaBusy = null;
          text.append(" · This browser cannot show it");
          media.replaceWith(placeholder);
        });
      } catch (error) {
        const isOffline = failureOf(error).code === "unreachable";
        placeholder.ariaBusy = null;
        text.append(isOffline ? " · Not available offline" : " · Did not load");
      }
    });
    this.observer.observe(placeholder);
    return placeholder;
  }
}
