import type { CeremonyRequest } from "./request";

/** More would push the page's own words out of sight. */
const LONGEST_CLAIM: number = 200;

function element<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** The page's two steps, and its end. Whatever came from the caller is set as text. */
export class View {
  constructor(siteName: string) {
    element("site").textContent = `${siteName} · ${location.hostname}`;
  }

  askForCode(onCode: (typed: string) => void, onCancel: () => void): void {
    const field = element<HTMLInputElement>("code");
    element("code-step").addEventListener("submit", (event) => {
      event.preventDefault();
      onCode(field.value);
    });
    for (const button of document.querySelectorAll(".cancel")) button.addEventListener("click", onCancel);
    this.show("code-step", "Type the program’s code");
    field.focus();
  }

  refuseCode(reason: string): void {
    element("code-problem").textContent = reason;
    element("code").ariaInvalid = "true";
    element("code").focus();
  }

  /** The caller's words show only now, so that they cannot dictate a code. */
  offerPasskey(request: CeremonyRequest, onGo: () => void): void {
    for (const claim of ["app", "account", "purpose"] as const) {
      const text = request[claim];
      element(claim).textContent = text.length > LONGEST_CLAIM ? `${text.slice(0, LONGEST_CLAIM)}…` : text;
      element(`${claim}-row`).hidden = text === "";
    }
    element("no-phone").hidden = !/Linux.*Firefox\//.test(navigator.userAgent);
    const go = element("go");
    go.textContent = request.user ? "Create passkey" : "Use passkey";
    // A disabled button would lose the keyboard's focus.
    go.onclick = () => go.ariaDisabled === "true" || onGo();
    this.show("passkey-step", request.user ? "Create a passkey" : "Use your passkey");
  }

  wait(step: string): void {
    element("go").ariaDisabled = "true";
    element("status").textContent = step;
  }

  offerRetry(): void {
    element("go").ariaDisabled = "false";
    element("go").textContent = "Try again";
    element("status").textContent = "The prompt was closed, or no suitable passkey answered.";
  }

  end(title: string, advice: string): void {
    element("end").textContent = advice;
    this.show("end", title);
  }

  private show(step: string, title: string): void {
    for (const id of ["code-step", "passkey-step", "end"]) element(id).hidden = id !== step;
    element("title").textContent = title;
    element("title").focus();
  }
}
