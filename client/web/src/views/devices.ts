import { isWithinReach, Passkeys, passkeyName } from "../app/passkeys";
import { type Credential, type Member, type PasskeyOutput, VaultError } from "../core/api";
import { credentialChoice } from "../screens/credential-fields";
import { button, field, input, type Look, rowParts } from "../ui/controls";
import { ask } from "../ui/dialogs";
import { type Child, h } from "../ui/dom";
import { type IconName, icon } from "../ui/icons";
import { toast } from "../ui/toast";
import { describeDay } from "../ui/words";
import type { Context } from "./context";
import { type Loaded, loaded, page, section, TOP } from "./page";
import { pairDevice } from "./pairing";

const KINDS: Record<Member["kind"], { readonly icon: IconName; readonly name: string }> = {
  device: { icon: "device", name: "Device" },
  passkey: { icon: "key", name: "Passkey" },
  password: { icon: "password", name: "Password" },
  "recovery-code": { icon: "note", name: "Recovery code" },
  secret: { icon: "lock", name: "An app’s secret" },
};

interface Change {
  readonly title: string;
  readonly submit: string;
  readonly look?: Look;
  readonly done: string;
  readonly run: (credential: Credential) => Promise<unknown>;
}

/** Who is in the vault. Every change here takes a credential, which a device never keeps. */
export class DevicesView {
  readonly element: HTMLElement;
  private readonly context: Context;
  private readonly content: Loaded;
  private members: Member[] = [];

  constructor(context: Context, signal: AbortSignal) {
    this.context = context;
    this.content = loaded(() => this.load());
    this.element = page("Devices", TOP, this.content.element);
    let fingerprint = context.status.fingerprint;
    context.onStatus(() => {
      if (fingerprint !== context.status.fingerprint) void this.content.reload();
      fingerprint = context.status.fingerprint;
    }, signal);
  }

  private get kinds(): string[] {
    return this.members.map((member) => member.kind);
  }

  private async load(): Promise<Child[]> {
    this.members = await this.context.vault.members();
    const group = (areDevices: boolean): HTMLElement => {
      const members = this.members.filter((member) => (member.kind === "device") === areDevices);
      return h("div", { class: "group" }, ...members.map((member) => this.row(member)));
    };
    const offer = (name: IconName, label: string, action: () => unknown): Child =>
      !this.context.status.isRevoked && h("div", {}, button([icon(name), label], action));
    const pair = (): Promise<void> => pairDevice(this.context, this.kinds, this.content.reload);
    return [
      section("In this vault", group(true), offer("plus", "Pair a device", pair)),
      section(
        "Ways back in",
        h("p", { class: "muted" }, "If you lose every device, any one of these brings the notes back."),
        group(false),
        offer("plus", "Add a passkey", () => this.addPasskey()),
      ),
      section(
        "The vault’s key",
        h("p", { class: "muted" }, "A new key protects what is written from then on. Revoking a device makes one too."),
        offer("sync", "Change the key", () => this.rotate()),
      ),
    ];
  }

  private row(member: Member): HTMLElement {
    const kind = KINDS[member.kind];
    const title = member.label || kind.name;
    const facts = [
      member.isThisDevice && "This browser",
      member.kind !== "device" && title.toLowerCase() !== kind.name.toLowerCase() && kind.name,
      member.isReadOnly && "Read-only",
      member.hasLeft && "Signed out",
      member.id,
      `Added ${describeDay(member.added)}`,
    ];
    const verb = member.kind === "device" ? "Revoke" : "Remove";
    const remove = button(verb, () => this.revoke(member, verb, title), "quiet");
    remove.setAttribute("aria-label", `${verb} ${title}`);
    remove.dataset.key = member.id;
    const canRemove = !member.isThisDevice && !this.context.status.isRevoked;
    return h(
      "div",
      { class: "row" },
      ...rowParts(kind.icon, title, facts.filter(Boolean).join(" · "), canRemove && remove),
    );
  }

  private revoke(member: Member, verb: string, title: string): void {
    const effect =
      member.kind === "device"
        ? "It keeps the notes that it has, but cannot read or write any more."
        : "It will no longer open the vault. Devices that it has added stay.";
    const run = (credential: Credential): Promise<void> => this.context.vault.revoke(member.id, credential);
    this.confirm(
      { title: `${verb} “${title}”?`, submit: verb, look: "danger", done: `${title} is out of the vault.`, run },
      h("p", {}, `Its ID is ${member.id}. ${effect}`),
    );
  }

  private rotate(): void {
    const run = (credential: Credential): Promise<void> => this.context.vault.rotate(credential);
    const text = "Your other devices follow by themselves, and no note is sent again.";
    this.confirm(
      { title: "Change the key?", submit: "Change", done: "The vault has a new key.", run },
      h("p", {}, text),
    );
  }

  private addPasskey(): void {
    const { status, vault } = this.context;
    const label = input("label", { value: `Passkey on ${location.hostname}`.slice(0, 60), maxlength: "60" });
    const passkeys = new Passkeys();
    // After a mistyped password, the passkey that was made is used for the next try.
    let made: PasskeyOutput | null = null;
    const run = async (credential: Credential): Promise<void> => {
      if (isWithinReach(location.hostname, status.url)) {
        const advice = "Serve Notewrap under a name of its own, beside the relay’s.";
        throw new VaultError("invalid_input", `The relay could ask for a passkey of this site. ${advice}`);
      }
      const known = this.members.flatMap((member) => (member.credentialId ? [member.credentialId] : []));
      made ??= await passkeys.create(passkeyName(status.account, status.url), known);
      await vault.enrolPasskey(made, label.value.trim(), credential);
    };
    this.confirm(
      { title: "Add a passkey", submit: "Add", done: "The passkey now opens the vault.", run },
      h(
        "p",
        {},
        `The browser asks twice: to save it, and to show that it works. It works only on ${location.hostname}.`,
      ),
      field("Label", label),
    );
  }

  private confirm(change: Change, ...children: Child[]): void {
    const credential = credentialChoice(this.kinds);
    const action = async (): Promise<void> => {
      await change.run(await credential.read());
      toast(change.done);
      await this.content.reload();
    };
    ask(change.title, { submit: change.submit, look: change.look, action }, ...children, credential.element);
  }
}
