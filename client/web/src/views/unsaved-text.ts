import type { Connection } from "../app/connection";
import type { Session } from "../editing/session";
import { nameOf, titleOf } from "../notes/paths";
import { button } from "../ui/controls";
import { dialog } from "../ui/dialogs";
import { h } from "../ui/dom";
import { download } from "../ui/files";
import { toast } from "../ui/toast";
import type { State } from "../worker/protocol";

/**
 * A text that was closed before it could be saved. It is shown until the user has dealt with it. Behind a lock it is
 * hidden, and is saved once that opens.
 */
export class UnsavedText {
  private readonly session: Session;
  private readonly life: AbortController = new AbortController();
  private element: HTMLDialogElement | null = null;
  private isBehindLock: boolean;

  constructor(session: Session, connection: Connection) {
    const { signal } = this.life;
    this.session = session;
    this.isBehindLock = connection.state.phase === "locked";
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    connection.listen((news) => news.type === "state" && this.follow(news.state), signal);
    this.update();
  }

  private follow({ phase }: State): void {
    if (phase === "locked") {
      this.isBehindLock = true;
      this.update();
    } else if (this.isBehindLock && phase === "open") {
      this.isBehindLock = false;
      void this.retry();
    } else if (this.isBehindLock && phase === "empty") {
      // Erasing needs no password, so it must not show the text.
      this.discard();
    }
  }

  private async retry(): Promise<void> {
    await this.session.flush();
    if (this.session.isDirty) return this.update();
    this.discard();
    if (!this.isBehindLock) toast(`What you last typed is now saved in “${titleOf(this.session.note.path)}”.`);
  }

  private discard(): void {
    this.life.abort();
    this.update();
  }

  private update(): void {
    const isWanted = !this.life.signal.aborted && !this.isBehindLock;
    if (isWanted) this.element ??= this.show();
    else this.element?.close();
  }

  private show(): HTMLDialogElement {
    const { session } = this;
    const text = h("textarea", { readonly: true, rows: "8", "aria-label": "The text", autocomplete: "off" });
    text.value = session.text;
    const element = dialog(
      "This text is not saved",
      h("p", {}, session.failure?.message),
      text,
      h(
        "div",
        { class: "buttons" },
        button("Discard", () => this.discard(), "quiet"),
        button("Try again", () => this.retry()),
        button("Download", () => download(nameOf(session.note.path), session.exactText), "primary"),
      ),
    );
    element.classList.add("lasting");
    // A page cannot keep a second Escape, or a phone's Back, from closing a dialog.
    element.addEventListener("close", () => {
      this.element = null;
      this.update();
    });
    return element;
  }
}
