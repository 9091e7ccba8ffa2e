import type { Connection } from "../app/connection";
import { banner, button, pairingCode, progressBar, rowParts } from "../ui/controls";
import { fill, h } from "../ui/dom";
import { type IconName, icon } from "../ui/icons";
import type { State } from "../worker/protocol";
import { card, cardScreen } from "./card";
import { credentialStep, type JoinSteps, linkStep } from "./join-forms";

const EVICTED: string =
  "The browser has cleared Notewrap’s storage. Join again to get your notes back. Changes that had not been sent are gone.";

function choices(steps: JoinSteps): HTMLElement {
  const choice = (name: IconName, title: string, detail: string, step: () => HTMLElement): HTMLElement =>
    h(
      "button",
      { type: "button", class: "row", onclick: () => steps.show(step()) },
      ...rowParts(name, title, detail, icon("forward")),
    );
  const state = steps.connection.state;
  const wasEvicted = state.phase === "empty" && state.wasEvicted;
  return card(
    "Notewrap",
    wasEvicted
      ? banner("warning", EVICTED)
      : h("p", { class: "lead" }, "Your notes, readable only on your devices. Make this browser one of them."),
    h(
      "div",
      { class: "group" },
      choice("code", "Pairing link", "From a device that has your notes", () => linkStep(steps, null)),
      choice("key", "Passkey", "One that you added on this site", () => credentialStep(steps, "passkey")),
      choice("note", "Recovery code", "From when the vault was made", () => credentialStep(steps, "recovery-code")),
      choice("password", "Password", "The vault’s password", () => credentialStep(steps, "password")),
    ),
    h(
      "p",
      { class: "muted" },
      "No vault yet? Make one with ",
      h("code", {}, "notewrap init"),
      " on Linux. If your notes were here before, the browser has cleared them: join again.",
    ),
  );
}

export function welcomeScreen(connection: Connection, link: string | null, signal: AbortSignal): HTMLElement {
  const step = h("div");
  const news = h("div", { class: "stack", role: "status" });
  const cancel = button("Cancel", () => connection.device.cancelJoin(), "quiet");
  const waiting = card("Joining", news, h("div", { class: "buttons" }, cancel));
  const show = (next: HTMLElement): void => {
    fill(step, next);
    next.querySelector("h1")?.focus();
  };
  const follow = (state: State): void => {
    step.hidden = state.phase === "joining";
    waiting.hidden = !step.hidden;
    if (state.phase !== "joining") return;
    if (state.applicant === null) fill(news, progressBar(state.progress));
    else
      fill(
        news,
        h("p", {}, "Check that the other device shows this code, and approve it there."),
        pairingCode(state.applicant.code),
        h("p", { class: "muted" }, `This device’s ID is ${state.applicant.memberId}.`),
      );
  };
  const steps: JoinSteps = { connection, show, back: () => show(choices(steps)) };
  show(link === null ? choices(steps) : linkStep(steps, link));
  follow(connection.state);
  connection.listen((event) => event.type === "state" && follow(event.state), signal);
  return cardScreen(step, waiting);
}
