import type { Progress } from "../core/api";
import { failureOf } from "../worker/protocol";
import { type Attributes, type Child, h } from "./dom";
import { type IconName, icon } from "./icons";
import { attempt } from "./toast";
import { describeProgress } from "./words";

export type Look = "plain" | "primary" | "danger" | "quiet";

/** It ignores presses while its action runs, and tells the user if that fails. */
export function button(
  label: Child | Child[],
  action: (element: HTMLElement) => unknown,
  look: Look = "plain",
): HTMLButtonElement {
  const press = async (): Promise<void> => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    await attempt(() => action(element));
    element.ariaBusy = null;
  };
  const element = h("button", { type: "button", class: `button ${look}`, onclick: press }, ...[label].flat());
  return element;
}

export function iconButton(
  name: IconName,
  label: string,
  action: (element: HTMLElement) => unknown,
): HTMLButtonElement {
  const element = button(icon(name), action, "quiet");
  element.classList.add("round");
  element.setAttribute("aria-label", label);
  element.title = label;
  element.dataset.key = label;
  return element;
}

/** An input that the browser neither remembers nor corrects, unless the attributes say so. */
export function input(name: string, attributes: Attributes = {}): HTMLInputElement {
  const plain = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };
  return h("input", { name, type: "text", required: true, maxlength: "4096", ...plain, ...attributes });
}

export function field(label: string, control: HTMLElement, hint?: string): HTMLElement {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

export interface FormOptions {
  readonly submit: string;
  readonly look?: Look;
  readonly others?: readonly Child[];
  readonly action: () => unknown;
}

/** A form that shows its own failure, and keeps what was typed. */
export function form(options: FormOptions, ...children: Child[]): HTMLFormElement {
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", { type: "submit", class: `button ${options.look ?? "primary"}` }, options.submit);
  const send = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (submit.ariaBusy === "true") return;
    submit.ariaBusy = "true";
    problem.textContent = "";
    try {
      await options.action();
    } catch (error) {
      problem.textContent = failureOf(error).message;
    }
    submit.ariaBusy = null;
  };
  return h(
    "form",
    { onsubmit: send },
    ...children,
    problem,
    h("div", { class: "buttons" }, ...(options.others ?? []), submit),
  );
}

export function progressBar(progress: Progress | null, label: string = describeProgress(progress)): HTMLElement {
  const amounts = progress && progress.total > 0 ? { max: String(progress.total), value: String(progress.done) } : {};
  return h("div", { class: "progress" }, h("progress", { ...amounts, "aria-label": label }), h("span", {}, label));
}

export function banner(tone: "note" | "warning", text: string, ...actions: Child[]): HTMLElement {
  return h(
    "div",
    { class: `banner ${tone}`, role: tone === "warning" ? "alert" : undefined },
    h("p", {}, text),
    ...actions,
  );
}

export function emptyState(name: IconName, text: string, ...more: Child[]): HTMLElement {
  return h("div", { class: "empty" }, icon(name), h("p", {}, text), ...more);
}

/** The inside of a row in a list. */
export function rowParts(name: IconName, title: Child, detail: Child, ...trailing: Child[]): Child[] {
  const texts = h("span", { class: "texts" }, h("bdi", { class: "title" }, title), detail && h("small", {}, detail));
  return [icon(name), texts, ...trailing];
}

/** To compare with another screen. */
export function pairingCode(code: string): HTMLElement {
  return h("p", { class: "pairing-code" }, code);
}
