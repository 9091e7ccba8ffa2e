import { failureOf } from "../worker/protocol";
import { h } from "./dom";

export interface ToastAction {
  readonly label: string;
  readonly run: () => unknown;
}

function show(message: string, action?: ToastAction): HTMLElement {
  const run = (): void => {
    element.remove();
    void attempt(() => action?.run());
  };
  const close = h("button", { type: "button", onclick: run }, action?.label ?? "Close");
  const element = h("div", { class: "toast" }, h("span", {}, message), close);
  document.getElementById("toasts")?.append(element);
  return element;
}

let passing: HTMLElement | null = null;

/** Says something for a while, in place of the last such message. A screen reader reads it out. */
export function toast(message: string, action?: ToastAction): void {
  const element = show(message, action);
  passing?.remove();
  passing = element;
  setTimeout(() => element.remove(), 6000 + message.length * 60);
}

/** Says something that must not be missed, until the user closes it. */
export function lastingToast(message: string): void {
  show(message);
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
