import { VaultError } from "../core/api";
import { type LockSecret, SHORTEST_PASSWORD } from "../storage/lock";
import { field, input } from "../ui/controls";
import { h } from "../ui/dom";

export interface LockFields {
  readonly element: HTMLFieldSetElement;
  read(): LockSecret;
}

/** Asks twice for a lock's new password. */
export function lockPasswordFields(): LockFields {
  const attributes = { type: "password", autocomplete: "new-password", minlength: String(SHORTEST_PASSWORD) };
  const first = input("lock", attributes);
  const second = input("lock-again", attributes);
  const hint = `At least ${SHORTEST_PASSWORD} characters. It is for this browser only.`;
  return {
    element: h("fieldset", { class: "stack" }, field("The lock’s password", first, hint), field("Once more", second)),
    read: () => {
      if (first.value !== second.value)
        throw new VaultError("invalid_input", "The lock’s two passwords differ. Type them again.");
      return { kind: "password", password: first.value };
    },
  };
}
