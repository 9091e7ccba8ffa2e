import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Program } from "./program";
import { Remote } from "./remote";
import { Tab } from "./tab";
import type { Scope } from "./waiting";

/** With no DNS it reaches only an address, so the tests open 127.0.0.1. */
const PREFERENCES: Record<string, boolean | number | string> = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.manage-offline-status": false,
  "dom.push.connection.enabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "browser.newtabpage.enabled": false,
};

interface Evaluation {
  readonly result?: { readonly value: string };
  readonly exceptionDetails?: unknown;
}

/** The one tab of a Firefox with a new profile. */
export class FirefoxTab extends Tab {
  private constructor(
    private readonly remote: Remote,
    private readonly context: string,
  ) {
    super();
  }

  static async start(scope: Scope): Promise<FirefoxTab> {
    const program = new Program(scope);
    const lines = Object.entries(PREFERENCES).map(
      ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
    );
    writeFileSync(join(program.home, "user.js"), lines.join(""));
    const words = [
      "--headless",
      "--no-remote",
      "--profile",
      program.home,
      "--remote-debugging-port",
      "0",
      "about:blank",
    ];
    const address = await program.start("firefox-esr", words, /WebDriver BiDi listening on (\S+)\n/);
    const remote = await Remote.connect(`${address}/session`);
    await remote.call("session.new", { capabilities: {} });
    const { context } = await remote.call<{ context: string }>("browsingContext.create", { type: "tab" });
    return new FirefoxTab(remote, context);
  }

  async open(url: string): Promise<void> {
    await this.remote.call("browsingContext.navigate", { context: this.context, url, wait: "complete" });
  }

  async type(text: string): Promise<void> {
    const actions = [...text].flatMap((value) => [
      { type: "keyDown", value },
      { type: "keyUp", value },
    ]);
    await this.remote.call("input.performActions", {
      context: this.context,
      actions: [{ type: "key", id: "keys", actions }],
    });
  }

  protected async evaluate(expression: string): Promise<string> {
    const parameters = { expression, target: { context: this.context }, awaitPromise: true, userActivation: true };
    const answer = await this.remote.call<Evaluation>("script.evaluate", parameters);
    if (answer.result === undefined) throw new Error(JSON.stringify(answer.exceptionDetails));
    return answer.result.value;
  }
}
