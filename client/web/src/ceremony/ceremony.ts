import { equal } from "../core/support/bytes";
import { Caller, CODE_LENGTH, codeLetters, type Deployment, type Failure, type Sealer } from "./caller";
import { Prompts } from "./prompts";
import type { CeremonyRequest } from "./request";
import type { View } from "./view";

/** One request, from its code to the way back. */
export class Ceremony {
  private readonly ending: AbortController = new AbortController();
  private readonly caller: Caller;
  private readonly prompts: Prompts;

  constructor(
    private readonly request: CeremonyRequest,
    private readonly deployment: Deployment,
    private readonly view: View,
  ) {
    this.caller = new Caller(request, deployment);
    this.prompts = new Prompts(request, deployment, this.ending.signal);
  }

  start(): void {
    if (!equal(this.request.expectedSalt, this.deployment.salt)) {
      this.fail("other-salt");
    } else if (!("PublicKeyCredential" in self)) {
      this.fail("no-webauthn");
    } else {
      setTimeout(() => this.expire(), this.request.timeout);
      this.view.askForCode(
        (typed) => void this.check(typed),
        () => this.fail("cancelled"),
      );
    }
  }

  private async check(typed: string): Promise<void> {
    const sealer = await this.caller.admit(typed);
    const count = codeLetters(typed).length;
    if (this.ending.signal.aborted) return;
    if (sealer !== null) {
      this.view.offerPasskey(this.request, () => this.ask(sealer).catch(() => this.fail("other")));
    } else if (count !== CODE_LENGTH) {
      this.view.refuseCode(`The code has ${CODE_LENGTH} letters and digits, and you typed ${count}.`);
    } else {
      this.view.refuseCode(
        "That is not this request’s code. If you typed it right, your program did not open this page: close it.",
      );
    }
  }

  private async ask(sealer: Sealer): Promise<void> {
    const outcome = await this.prompts.run((step) => this.view.wait(step));
    if (outcome === "dismissed") this.view.offerRetry();
    else if (typeof outcome === "string") this.fail(outcome);
    else this.leave(await sealer(outcome));
  }

  private fail(failure: Failure): void {
    this.leave(this.caller.addressOf(failure));
  }

  /** A browser may refuse a public page's requests to localhost, but not its navigating there. */
  private leave(address: string): void {
    if (this.ending.signal.aborted) return;
    this.ending.abort();
    this.view.end("Going back to the program", "If nothing happens, the program has ended. Start again there.");
    location.replace(address);
  }

  private expire(): void {
    this.ending.abort();
    this.view.end("This request has ended", "It took too long. Start again in the program.");
  }
}
