import type { Connection } from "../app/connection";
import type { Failure } from "../core/api";
import { button } from "../ui/controls";
import { ask } from "../ui/dialogs";
import { h } from "../ui/dom";
import { card, cardScreen } from "./card";

export function lackingScreen(missing: readonly string[]): HTMLElement {
  return cardScreen(
    card(
      "Notewrap cannot run here",
      h("p", {}, "It needs:"),
      h("ul", {}, ...missing.map((name) => h("li", {}, `${name}.`))),
      h("p", { class: "muted" }, "Try a current version of Chrome, Firefox or Safari."),
    ),
  );
}

export function elsewhereScreen(): HTMLElement {
  const text = "Close Notewrap’s other tabs and windows. This one then goes on by itself.";
  return cardScreen(card("Notewrap is open elsewhere", h("p", {}, text)));
}

export function askToErase(connection: Connection): void {
  ask(
    "Erase this browser’s copy?",
    { submit: "Erase", look: "danger", action: () => connection.device.erase() },
    h(
      "p",
      {},
      "Notes that were sent stay in the vault, and come back when you join again. Changes that were not sent are lost.",
    ),
    h("p", {}, "The old device stays in the list of devices until you revoke it."),
  );
}

export function brokenScreen(connection: Connection, failure: Failure): HTMLElement {
  const retry = (): unknown => (failure.code === "unreachable" ? location.reload() : connection.device.retry());
  const erase = failure.code !== "unreachable" && button("Erase and join again", () => askToErase(connection), "quiet");
  return cardScreen(
    card(
      "The notes did not open",
      h("p", { role: "alert" }, failure.message),
      h("div", { class: "buttons" }, erase, button("Try again", retry, "primary")),
    ),
  );
}
