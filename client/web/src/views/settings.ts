import { askToPersist, isPersistent, startsOffline } from "../app/installation";
import { Passkeys } from "../app/passkeys";
import type { PasskeyOutput } from "../core/api";
import { lockPasswordFields } from "../screens/lock-fields";
import type { LockSecret } from "../storage/lock";
import { button } from "../ui/controls";
import { ask } from "../ui/dialogs";
import { type Child, h } from "../ui/dom";
import { toast } from "../ui/toast";
import { counted } from "../ui/words";
import { failureOf, IDLE_MINUTES } from "../worker/protocol";
import type { Context } from "./context";
import { loaded, page, section, TOP } from "./page";
import { takeAway } from "./take-away";

function lockSection(context: Context, reload: () => Promise<void>): HTMLElement {
  const { device, state } = context.connection;
  const kind = state.phase === "open" ? state.lock : "none";
  const change = async (secret: LockSecret): Promise<void> => {
    await device.changeLock(secret);
    toast(secret.kind === "none" ? "The lock is off." : `Your ${secret.kind} now locks the notes in this browser.`);
    await reload();
  };
  const usePassword = (): void => {
    const fields = lockPasswordFields();
    ask("Lock with a password", { submit: "Set the lock", action: () => change(fields.read()) }, fields.element);
  };
  const usePasskey = (): void => {
    const passkeys = Passkeys.forLock();
    const isNew = h("input", { type: "checkbox", name: "new-passkey" });
    const output = (): Promise<PasskeyOutput> =>
      isNew.checked ? passkeys.create(`Lock only: ${context.status.deviceName}`, []) : passkeys.evaluate([]);
    ask(
      "Lock with a passkey",
      { submit: "Set the lock", action: async () => change({ kind: "passkey", ...(await output()) }) },
      h("p", {}, `Any passkey that you have on ${location.hostname} will do.`),
      h("label", { class: "check" }, isNew, "Make a new one, only for this lock"),
    );
  };
  const text =
    kind === "none"
      ? "Whoever can use this browser can read the notes. With a lock, their key is never stored."
      : `Your ${kind} is needed when Notewrap starts, and after ${IDLE_MINUTES} minutes without use.`;
  return section(
    "Lock",
    h("p", { class: "muted" }, text),
    h(
      "div",
      { class: "buttons leading" },
      kind !== "none" && button("Lock now", () => device.lock(), "primary"),
      button("Use a passkey", usePasskey),
      button("Use a password", usePassword),
      kind !== "none" && button("Turn off", () => change({ kind: "none" }), "quiet"),
    ),
  );
}

async function storageSection(reload: () => Promise<void>): Promise<HTMLElement> {
  const isKept = await isPersistent();
  const persist = async (): Promise<void> => {
    if (await askToPersist()) await reload();
    else toast("The browser said no. It is likelier to agree once Notewrap is on your home screen.");
  };
  const keeping = isKept
    ? "The browser has agreed to keep the notes."
    : "The browser may clear the notes here if it needs the space. You would join again, and lose what was not sent.";
  const offline = (await startsOffline())
    ? "Notewrap starts offline. To install it, choose Install or Add to Home Screen in the browser’s menu."
    : "This browser has no service worker for Notewrap, so the app needs a connection to start.";
  return section(
    "Storage",
    h("p", { class: "muted" }, keeping),
    !isKept && h("div", {}, button("Ask it to keep them", persist)),
    h("p", { class: "muted" }, offline),
  );
}

function askToSignOut(context: Context): void {
  const { device } = context.connection;
  const insist = (error: unknown): void => {
    const { unsent } = context.status;
    ask(
      "Sign out anyway?",
      { submit: "Erase and sign out", look: "danger", action: () => device.signOut(true) },
      h("p", {}, failureOf(error).message),
      unsent > 0 && h("p", {}, h("strong", {}, `${counted(unsent, "change")} will be lost.`)),
      h("p", {}, "Whatever the relay lacks is erased with this browser’s copy, so download the notes first."),
      takeAway(context),
    );
  };
  ask(
    "Sign out?",
    { submit: "Sign out", look: "danger", action: () => device.signOut(false).catch(insist) },
    h(
      "p",
      {},
      "Notewrap sends what is unsent, and erases the notes and keys in this browser. The vault keeps everything.",
    ),
  );
}

export function settingsView(context: Context): HTMLElement {
  const reload = (): Promise<void> => content.reload();
  const content = loaded(
    async (): Promise<Child[]> => [
      lockSection(context, reload),
      await storageSection(reload),
      section(
        "This browser",
        h("p", { class: "muted" }, `It is “${context.status.deviceName}” in the vault of ${context.status.account}.`),
        takeAway(context),
        h(
          "div",
          {},
          button("Sign out", () => askToSignOut(context)),
        ),
      ),
      h(
        "p",
        { class: "muted" },
        `Version ${BUILD_VERSION} · `,
        h("a", { href: "licences.txt", target: "_blank" }, "Licences"),
      ),
    ],
  );
  return page("Settings", TOP, content.element);
}
