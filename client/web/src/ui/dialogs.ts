import { button, type FormOptions, field, form, input } from "./controls";
import { type Child, h } from "./dom";
import { type IconName, icon } from "./icons";
import { attempt } from "./toast";

/** Shows a modal dialog, which leaves the page when it closes. */
export function dialog(title: string, ...children: Child[]): HTMLDialogElement {
  const element: HTMLDialogElement = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h("h2", {}, title),
    ...children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

export function closeDialogs(): void {
  for (const element of document.querySelectorAll<HTMLDialogElement>("dialog:not(.lasting)")) element.close();
}

/** A form in a dialog, which stays open until the action has worked or the user gives up. */
export function ask(title: string, options: FormOptions, ...children: Child[]): HTMLDialogElement {
  const action = async (): Promise<void> => {
    await options.action();
    element.close();
  };
  const others = [button("Cancel", () => element.close(), "quiet"), ...(options.others ?? [])];
  const element = dialog(title, form({ ...options, others, action }, ...children));
  return element;
}

export interface NameQuestion {
  readonly title: string;
  readonly submit: string;
  readonly value?: string;
  readonly hint?: string;
  readonly action: (name: string) => unknown;
}

export function askName(question: NameQuestion): void {
  const value = question.value ?? "";
  const name = input("name", { value, pattern: ".*\\S.*", autocapitalize: "sentences" });
  const action = (): unknown => question.action(name.value.trim());
  ask(question.title, { submit: question.submit, action }, field("Name", name, question.hint));
  const start = value.lastIndexOf("/") + 1;
  name.setSelectionRange(start, value.lastIndexOf(".") > start ? value.lastIndexOf(".") : value.length);
}

export interface MenuItem {
  readonly icon: IconName;
  readonly label: string;
  readonly run: () => unknown;
}

/** A list of actions: under its button on a wide screen, and at the bottom of a narrow one. */
export function menu(anchor: HTMLElement, items: readonly (MenuItem | false)[]): void {
  const choose = (item: MenuItem): void => {
    element.close();
    void attempt(item.run);
  };
  const rows = items
    .filter((item) => item !== false)
    .map((item) =>
      h("button", { type: "button", class: "row", onclick: () => choose(item) }, icon(item.icon), item.label),
    );
  const element = dialog(anchor.title, h("div", {}, ...rows));
  const place = anchor.getBoundingClientRect();
  element.className = "menu";
  element.style.setProperty("--top", `${place.bottom + 4}px`);
  element.style.setProperty("--right", `${innerWidth - place.right}px`);
  element.addEventListener("click", (event) => event.target === element && element.close());
  element.addEventListener("keydown", (event) => stepFocus(event, rows));
}

/** Lets the up and down arrows move through these elements. */
export function stepFocus(event: KeyboardEvent, elements: readonly HTMLElement[]): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  elements[elements.indexOf(document.activeElement as HTMLElement) + step]?.focus();
}
