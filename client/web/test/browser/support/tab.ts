import { until } from "./waiting";

/** Runs in the page. Presses the visible control with this name, in the top dialog if there is one. */
function press(name: string): boolean {
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  const nameOf = (element: Element): string | undefined =>
    element.getAttribute("aria-label") ?? (element.querySelector(".title") ?? element).textContent?.trim();
  const controls = [...scope.querySelectorAll<HTMLElement>("button, a, label, summary, input")];
  const control = controls.find(
    (element) => element.checkVisibility() && element.ariaBusy !== "true" && nameOf(element) === name,
  );
  control?.focus();
  control?.click();
  return control !== undefined;
}

/** Runs in the page. */
function setField(name: string, value: string): boolean {
  const field = [...document.querySelectorAll<HTMLInputElement>(`[name="${name}"]`)].findLast((input) =>
    input.checkVisibility(),
  );
  if (field === undefined) return false;
  field.value = value;
  return field.dispatchEvent(new Event("input"));
}

/** A tab, used as a person would: by the words that it shows. */
export abstract class Tab {
  abstract open(url: string): Promise<void>;
  /** Types where the focus is. */
  abstract type(text: string): Promise<void>;
  /** The expression gives a promise of JSON. */
  protected abstract evaluate(expression: string): Promise<string>;

  /** Runs a function in the page, where it can use nothing but its arguments. */
  async run<Values extends unknown[], Result>(
    body: (...values: Values) => Result,
    ...values: Values
  ): Promise<Awaited<Result>> {
    const call = `(${body})(...${JSON.stringify(values)})`;
    return JSON.parse(await this.evaluate(`(async () => JSON.stringify((await ${call}) ?? null))()`));
  }

  text(): Promise<string> {
    return this.run(() => document.body.innerText);
  }

  async until<Value>(what: string, attempt: () => Promise<Value>): Promise<NonNullable<Value>> {
    try {
      return await until(what, attempt);
    } catch (cause) {
      throw new Error(`Waited in vain for ${what}. The page says:\n${await this.text()}`, { cause });
    }
  }

  async sees(text: string): Promise<void> {
    await this.until(`“${text}”`, async () => (await this.text()).includes(text));
  }

  /** Presses each in turn. */
  async press(...names: string[]): Promise<void> {
    for (const name of names) await this.until(`a control named “${name}”`, () => this.run(press, name));
  }

  async fill(fields: Record<string, string>): Promise<void> {
    for (const [name, value] of Object.entries(fields))
      await this.until(`the field ${name}`, () => this.run(setField, name, value));
  }

  /** Types into the open editor, after the first `place`, or at the end. */
  async typeAfter(place: string | null, text: string): Promise<void> {
    const placeCursor = (after: string | null): boolean => {
      const editor = document.querySelector<HTMLTextAreaElement>(".editor:not([hidden])");
      if (editor === null || !editor.value.includes(after ?? "")) return false;
      const position = after === null ? editor.value.length : editor.value.indexOf(after) + after.length;
      editor.focus();
      editor.setSelectionRange(position, position);
      return true;
    };
    await this.until("the editor", () => this.run(placeCursor, place));
    await this.type(text);
  }

  editorText(): Promise<string | undefined> {
    return this.run(() => document.querySelector<HTMLTextAreaElement>(".editor")?.value);
  }

  /** Loads the page again, and waits until it is the new one. */
  async reload(): Promise<void> {
    const born = await this.run(() => performance.timeOrigin);
    await this.run(() => void setTimeout(() => location.reload()));
    await until("the page to load again", async () => (await this.run(() => performance.timeOrigin)) !== born);
  }
}
