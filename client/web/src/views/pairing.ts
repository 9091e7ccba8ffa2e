import type { Applicant, PairingOffer } from "../core/api";
import { credentialChoice } from "../screens/credential-fields";
import { banner, button, field, form, input, pairingCode, progressBar } from "../ui/controls";
import { dialog } from "../ui/dialogs";
import { type Child, fill, h } from "../ui/dom";
import { qrCode } from "../ui/qr-code";
import { toast } from "../ui/toast";
import { describeDay } from "../ui/words";
import { failureOf } from "../worker/protocol";
import type { Context } from "./context";

const PASSWORD_WARNING: string =
  "This vault has a password, and every device in it can guess at that offline. " +
  "Before you add someone else’s device, replace it with a passkey or a recovery code.";
const FORMER_PASSWORD_WARNING: string =
  "This vault once had a password that has since been changed or removed. " +
  "Every device in it can still guess at that offline. If you use it elsewhere, share a new vault instead.";

function offerStep(offer: PairingOffer, cancel: HTMLElement): Child[] {
  const address = `${location.origin}${location.pathname}#${offer.link}`;
  const link = input("link", { class: "mono", readonly: true, value: address, onfocus: () => link.select() });
  const copy = button("Copy the link", async () => {
    await navigator.clipboard.writeText(address);
    copy.textContent = "Copied";
  });
  return [
    offer.hasPassword && banner("warning", PASSWORD_WARNING),
    offer.hasFormerPassword && banner("warning", FORMER_PASSWORD_WARNING),
    h("p", {}, "Scan this with a phone. On Linux, run ", h("code", {}, "notewrap join"), " and paste the link."),
    qrCode(address, "The pairing link as a QR code"),
    field("Pairing link", link, `Keep it secret. It works once, until ${describeDay(offer.expires)}.`),
    progressBar(null, "Waiting for the other device…"),
    h("div", { class: "buttons" }, cancel, copy),
  ];
}

/** Shows a link, waits for a device to use it, and enrols that device if the user agrees. */
export async function pairDevice(context: Context, kinds: readonly string[], onPaired: () => unknown): Promise<void> {
  const offer = await context.vault.offerPairing();
  const body = h("div", { class: "stack", "aria-live": "polite" });
  const cancel = button("Cancel", () => element.close(), "quiet");
  fill(body, ...offerStep(offer, cancel));
  const element = dialog("Pair a device", body);
  // A link that could not be withdrawn is harmless: nobody is left to approve its device.
  element.addEventListener("close", () => context.vault.cancelPairing().catch(() => undefined));

  const approvalStep = (applicant: Applicant): HTMLElement => {
    const credential = credentialChoice(kinds);
    const isReadOnly = h("input", { type: "checkbox", name: "read-only" });
    const action = async (): Promise<void> => {
      await context.vault.approvePairing(await credential.read(), { isReadOnly: isReadOnly.checked });
      element.close();
      toast(`Added ${applicant.name}.`);
      onPaired();
    };
    return form(
      { submit: "Approve", others: [cancel], action },
      h("p", {}, h("bdi", { class: "title" }, applicant.name), " asks to join. Approve it only if it shows this code."),
      pairingCode(applicant.code),
      h("p", { class: "muted" }, `Its ID is ${applicant.memberId}.`),
      h("label", { class: "check" }, isReadOnly, "It may only read"),
      credential.element,
    );
  };
  context.vault.awaitApplicant().then(
    (applicant) => fill(body, approvalStep(applicant)),
    (error: unknown) => fill(body, banner("warning", failureOf(error).message), h("div", { class: "buttons" }, cancel)),
  );
}
