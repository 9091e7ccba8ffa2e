import type { Connection } from "../app/connection";
import { askToPersist } from "../app/installation";
import type { PairingDetails } from "../core/api";
import { button, field, form, input } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { icon } from "../ui/icons";
import { canScan, scanPicture, scanWithCamera } from "../ui/qr-scanner";
import { toast } from "../ui/toast";
import { failureOf, type Joining } from "../worker/protocol";
import { card } from "./card";
import { CREDENTIAL_NAMES, type CredentialKind, credentialFields } from "./credential-fields";
import { lockPasswordFields } from "./lock-fields";

export interface JoinSteps {
  readonly connection: Connection;
  readonly show: (step: HTMLElement) => void;
  readonly back: () => void;
}

function usualDeviceName(): string {
  const named = (names: string[]): string | undefined => names.find((name) => navigator.userAgent.includes(name));
  const browser = named(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "Browser";
  const system = named(["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}

/** The site's operator may name a relay in `relay.txt`. */
async function suggestRelay(relay: HTMLInputElement): Promise<void> {
  const response = await fetch("relay.txt").catch(() => null);
  const address = response?.ok ? (await response.text()).trim() : "";
  if (relay.value === "" && URL.canParse(address)) relay.value = address;
}

/** Adds the questions that every way of joining has. */
function joinForm(
  steps: JoinSteps,
  joining: (deviceName: string) => Promise<Joining>,
  ...children: Child[]
): HTMLElement {
  const name = input("device", { value: usualDeviceName(), maxlength: "60" });
  const lock = lockPasswordFields();
  const showLock = (): void => {
    lock.element.disabled = !wantsLock.checked;
    lock.element.hidden = !wantsLock.checked;
  };
  const wantsLock = h("input", { type: "checkbox", name: "wants-lock", onchange: showLock });
  showLock();
  const action = async (): Promise<void> => {
    const secret = wantsLock.checked ? lock.read() : ({ kind: "none" } as const);
    try {
      await steps.connection.device.join(await joining(name.value.trim()), secret);
    } catch (error) {
      if (!element.isConnected) toast(failureOf(error).message);
      throw error;
    }
    void askToPersist();
  };
  const element = form(
    { submit: "Join", others: [button("Back", steps.back, "quiet")], action },
    ...children,
    field("A name for this device", name),
    h("label", { class: "check" }, wantsLock, "Lock the notes in this browser with a password"),
    lock.element,
  );
  return element;
}

export function credentialStep(steps: JoinSteps, kind: CredentialKind): HTMLElement {
  const relay = input("relay", { inputmode: "url", placeholder: "relay.example.org" });
  const account = input("account", { autocomplete: "username", maxlength: "128" });
  const credential = credentialFields(kind);
  void suggestRelay(relay);
  const joining = async (deviceName: string): Promise<Joining> => {
    const address = relay.value.trim();
    const url = address.includes("://") ? address : `https://${address}`;
    return { url, account: account.value.trim(), deviceName, credential: await credential.read() };
  };
  return card(
    `Join with a ${CREDENTIAL_NAMES[kind].toLowerCase()}`,
    joinForm(steps, joining, field("Relay", relay), field("Account", account), credential.element),
  );
}

/** Anyone can send a link, so it is used only once the user has seen whose vault it leads to. */
function confirmationStep(steps: JoinSteps, link: string, details: PairingDetails): HTMLElement {
  const facts = h(
    "dl",
    {},
    h("dt", {}, "Account"),
    h("dd", {}, details.account),
    h("dt", {}, "Relay"),
    h("dd", {}, details.url),
  );
  return card(
    "Join this vault?",
    joinForm(steps, async (deviceName) => ({ link, deviceName }), facts),
  );
}

export function linkStep(steps: JoinSteps, given: string | null): HTMLElement {
  const link = input("link", { class: "mono", maxlength: "16384", placeholder: "notewrap:pair:…" });
  const action = async (): Promise<void> =>
    steps.show(confirmationStep(steps, link.value, await steps.connection.device.inspectPairingLink(link.value)));
  const use = (text: string | null): void => {
    if (text === null) return;
    link.value = text;
    element.requestSubmit();
  };
  const scanning = canScan()
    ? h(
        "div",
        { class: "buttons even" },
        button([icon("code"), "Scan"], async () => use(await scanWithCamera())),
        button([icon("image"), "From a picture"], async () => use(await scanPicture())),
      )
    : h(
        "p",
        { class: "muted" },
        "This browser cannot read QR codes itself. Scan the code with the camera app, or paste the link.",
      );
  const element = form(
    { submit: "Continue", others: [button("Back", steps.back, "quiet")], action },
    h(
      "p",
      {},
      "On a device that has your notes, run ",
      h("code", {}, "notewrap device add"),
      ", or choose Devices and then Pair a device.",
    ),
    scanning,
    field("Pairing link", link),
  );
  // A form can be sent only once it is in the page.
  queueMicrotask(() => use(given));
  return card("Pair with another device", element);
}
