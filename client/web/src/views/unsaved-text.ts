import type { Session } from "../editing/session";
import { nameOf } from "../notes/paths";
import { button } from "../ui/controls";
import { dialog } from "../ui/dialogs";
import { h } from "../ui/dom";
import { download } from "../ui/files";

/** Hands the user a text that was closed before it could be saved. It stays until they have dealt with it. */
export function showUnsavedText(session: Session): void {
  const text = h("textarea", { readonly: true, rows: "8", "aria-label": "The text", autocomplete: "off" });
  text.value = session.text;
  const retry = async (): Promise<void> => {
    await session.flush();
    if (!session.isDirty) element.close();
  };
  const element = dialog(
    "This text is not saved",
    h("p", {}, session.failure?.message),
    text,
    h(
      "div",
      { class: "buttons" },
      button("Discard", () => element.close(), "quiet"),
      button("Try again", retry),
      button("Download", () => download(nameOf(session.note.path), session.exactText), "primary"),
    ),
  );
  addEventListener("beforeunload", (event) => element.open && event.preventDefault());
  element.classList.add("lasting");
  element.addEventListener("cancel", (event) => event.preventDefault());
}
