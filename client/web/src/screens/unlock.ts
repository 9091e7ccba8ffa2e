import type { Connection } from "../app/connection";
import { Passkeys } from "../app/passkeys";
import type { LockPrompt, LockSecret } from "../storage/lock";
import { button, field, form, input } from "../ui/controls";
import { h } from "../ui/dom";
import { card, cardScreen } from "./card";
import { askToErase } from "./obstacles";

export function unlockScreen(connection: Connection, prompt: LockPrompt): HTMLElement {
  const password = input("password", { type: "password", autocomplete: "current-password", autofocus: true });
  const secret = async (): Promise<LockSecret> =>
    prompt.kind === "passkey"
      ? { kind: "passkey", ...(await Passkeys.forLock().evaluate([prompt.credentialId])) }
      : { kind: "password", password: password.value };
  const options = {
    submit: "Unlock",
    others: [button(prompt.kind === "passkey" ? "I lost it" : "I forgot it", () => askToErase(connection), "quiet")],
    action: async () => connection.device.unlock(await secret()),
  };
  const question =
    prompt.kind === "passkey"
      ? h("p", {}, "Your passkey opens the notes in this browser.")
      : field("The lock’s password", password);
  return cardScreen(card("Notewrap is locked", form(options, question)));
}
