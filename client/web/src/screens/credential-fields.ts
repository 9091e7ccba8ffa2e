import { Passkeys } from "../app/passkeys";
import type { Credential } from "../core/api";
import { field, input } from "../ui/controls";
import { fill, h } from "../ui/dom";

export type CredentialKind = Credential["kind"];

export interface CredentialFields {
  readonly element: HTMLElement;
  /** For a passkey, this shows the browser's prompt. */
  read(): Promise<Credential>;
}

export const CREDENTIAL_NAMES: Record<CredentialKind, string> = {
  passkey: "Passkey",
  password: "Password",
  "recovery-code": "Recovery code",
};

export function credentialFields(kind: CredentialKind): CredentialFields {
  if (kind === "passkey") {
    return {
      element: h("p", { class: "muted" }, `The browser will ask for a passkey that was added on ${location.hostname}.`),
      read: async () => ({ kind, ...(await new Passkeys().evaluate([])) }),
    };
  }
  if (kind === "recovery-code") {
    const code = input("code", { class: "mono", autocapitalize: "characters" });
    return {
      element: field("Recovery code", code, "Case, spaces and dashes do not matter."),
      read: async () => ({ kind, code: code.value }),
    };
  }
  const password = input("password", { type: "password", autocomplete: "current-password" });
  const isPbkdf2 = h("input", { type: "checkbox", name: "pbkdf2" });
  const option = h(
    "label",
    { class: "check" },
    isPbkdf2,
    h("span", {}, "It was set with ", h("code", {}, "--kdf pbkdf2")),
  );
  return {
    element: h("div", { class: "stack" }, field("Password", password), option),
    read: async () => ({ kind, password: password.value, algorithm: isPbkdf2.checked ? "pbkdf2" : "argon2id" }),
  };
}

/** Lets the user choose among these kinds. With none, it offers all. */
export function credentialChoice(available: readonly string[]): CredentialFields {
  const all: CredentialKind[] = ["passkey", "password", "recovery-code"];
  const known = all.filter((kind) => available.includes(kind));
  const kinds = known.length > 0 ? known : all;
  let fields = credentialFields(kinds[0] ?? "password");
  const place = h("div", {}, fields.element);
  const choose = (kind: CredentialKind): void => {
    fields = credentialFields(kind);
    fill(place, fields.element);
  };
  const options = kinds.map((kind, index) => {
    const radio = h("input", { type: "radio", name: "kind", checked: index === 0, onchange: () => choose(kind) });
    return h("label", {}, radio, CREDENTIAL_NAMES[kind]);
  });
  const choice = h("fieldset", {}, h("legend", {}, "Confirm with"), h("div", { class: "segments" }, ...options));
  return { element: h("div", { class: "stack" }, choice, place), read: () => fields.read() };
}
