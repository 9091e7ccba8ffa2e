import { failureOf } from "../worker/protocol";
import { h } from "./dom";

export interface ToastAction {
  readonly label: string;
  readonly run: () => unknown;
}

const MOST_TOASTS: number = 3;

/** Says something once. A screen reader reads it out. */
export function toast(message: string, action?: ToastAction): void {
  const region = document.getElementById("toasts");
  const run = (): void => {
    element.remove();
    void attempt(() => action?.run());
  };
  const element = h(
    "div",
    { class: "toast" },
    h("span", {}, message),
    h("button", { type: "button", onclick: run }, action?.label ?? "Close"),
  );
  region?.append(element);
  if (region && region.children.length > MOST_TOASTS) region.firstElementChild?.remove();
  setTimeout(() => element.remove(), 6000 + message.length * 60);
}

export function clearToasts(): void {
  document.getElementById("toasts")?.replaceChildren();
}

/** Runs an action of the user's, and tells them if it fails. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    const failure = failureOf(error);
    if (failure.code !== "cancelled") toast(failure.message);
  }
}
