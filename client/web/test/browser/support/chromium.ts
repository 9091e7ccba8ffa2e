import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Program } from "./program";
import { Remote } from "./remote";
import { Tab } from "./tab";
import { type Scope, until } from "./waiting";

const FLAGS: readonly string[] = [
  "--headless",
  "--no-sandbox",
  "--disable-gpu",
  "--no-first-run",
  "--password-store=basic",
  "--disable-dev-shm-usage",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-extensions",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1",
  "--remote-debugging-port=0",
];

interface Evaluation {
  readonly result: { readonly value: string };
  readonly exceptionDetails?: unknown;
}

export class ChromiumTab extends Tab {
  private authenticator: object = {};

  constructor(
    private readonly remote: Remote,
    private readonly targetId: string,
    private readonly session: string,
  ) {
    super();
  }

  call<Result>(method: string, parameters: object = {}): Promise<Result> {
    return this.remote.call(method, parameters, this.session);
  }

  async open(url: string): Promise<void> {
    await this.call("Page.navigate", { url });
  }

  async type(text: string): Promise<void> {
    await this.call("Input.insertText", { text });
  }

  /** Presses a key of the keyboard, such as `Enter` or `Ctrl+k`. */
  async key(...chords: string[]): Promise<void> {
    for (const chord of chords) {
      const key = chord.split("+").at(-1);
      const modifiers = (chord.startsWith("Alt+") ? 1 : 0) + (chord.startsWith("Ctrl+") ? 2 : 0);
      await this.call("Input.dispatchKeyEvent", { type: "keyDown", key, modifiers, text: key === "Enter" ? "\r" : "" });
      await this.call("Input.dispatchKeyEvent", { type: "keyUp", key, modifiers });
    }
  }

  async close(): Promise<void> {
    await this.remote.call("Target.closeTarget", { targetId: this.targetId });
  }

  async resize(width: number, height: number, scheme: "light" | "dark" = "light"): Promise<void> {
    const isPhone = width < 600;
    await this.call("Emulation.setDeviceMetricsOverride", {
      width,
      height,
      deviceScaleFactor: isPhone ? 2 : 1,
      mobile: isPhone,
    });
    await this.call("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
  }

  async screenshot(path: string): Promise<void> {
    const { data } = await this.call<{ data: string }>("Page.captureScreenshot");
    writeFileSync(
      path,
      Uint8Array.from(atob(data), (character) => character.charCodeAt(0)),
    );
  }

  /** It belongs to this tab alone, and outlasts the site's data. */
  async addAuthenticator(hasPrf: boolean = true): Promise<void> {
    const abilities = { hasResidentKey: true, hasUserVerification: true, isUserVerified: true, hasPrf };
    await this.call("WebAuthn.enable");
    this.authenticator = await this.call("WebAuthn.addVirtualAuthenticator", {
      options: { protocol: "ctap2", ctap2Version: "ctap2_1", transport: "internal", ...abilities },
    });
  }

  /** The roles of the controls for which a screen reader would have no name. */
  async namelessControls(): Promise<string[]> {
    type Node = { ignored: boolean; role?: { value: string }; name?: { value: string } };
    const { nodes } = await this.call<{ nodes: Node[] }>("Accessibility.getFullAXTree");
    const roles = nodes.filter((node) => !node.ignored && !node.name?.value).map((node) => node.role?.value ?? "");
    return roles.filter((role) => /^(button|link|radio|dialog|progressbar|image|.*box)$/.test(role));
  }

  async passkeyNames(): Promise<string[]> {
    const { credentials } = await this.call<{ credentials: { userName: string }[] }>(
      "WebAuthn.getCredentials",
      this.authenticator,
    );
    return credentials.map((credential) => credential.userName);
  }

  /** As the browser does when it is short of space. */
  async clearSiteData(): Promise<void> {
    const origin = await this.run(() => location.origin);
    await this.call("Storage.clearDataForOrigin", { origin, storageTypes: "indexeddb" });
  }

  /** Answers the file chooser that the page has opened. */
  async chooseFile(path: string): Promise<void> {
    const expression = 'document.querySelector("input[type=file]")';
    const objectId = await until("a file chooser", async () => {
      return (await this.call<{ result: { objectId?: string } }>("Runtime.evaluate", { expression })).result.objectId;
    });
    await this.call("DOM.setFileInputFiles", { objectId, files: [resolve(path)] });
  }

  protected async evaluate(expression: string): Promise<string> {
    const answer = await this.call<Evaluation>("Runtime.evaluate", {
      expression,
      awaitPromise: true,
      userGesture: true,
    });
    if (answer.exceptionDetails) throw new Error(JSON.stringify(answer.exceptionDetails));
    return answer.result.value;
  }
}

/** Chromium with a new profile, which can reach nothing but this machine. */
export class Chromium {
  /** Uncaught errors and refusals by the content security policy, from every tab. */
  readonly complaints: string[] = [];

  private constructor(
    private readonly program: Program,
    private remote: Remote,
  ) {
    this.listen();
  }

  static async start(scope: Scope): Promise<Chromium> {
    const program = new Program(scope);
    return new Chromium(program, await Chromium.launch(program));
  }

  private static async launch(program: Program): Promise<Remote> {
    const words = [...FLAGS, `--user-data-dir=${join(program.home, "profile")}`, "about:blank"];
    return Remote.connect(await program.start("chromium", words, /DevTools listening on (\S+)\n/));
  }

  get profile(): string {
    return join(this.program.home, "profile");
  }

  /** Kills it, and starts it again with the same profile, whose files are still meanwhile. */
  async crash(meanwhile: () => void = () => undefined): Promise<void> {
    await this.program.kill();
    meanwhile();
    this.remote = await Chromium.launch(this.program);
    this.listen();
  }

  /** @param preamble A script that runs before the page's own. */
  async tab(url: string, preamble: string = ""): Promise<ChromiumTab> {
    const { targetId } = await this.remote.call<{ targetId: string }>("Target.createTarget", {
      url: "about:blank",
      newWindow: true,
    });
    const tab = new ChromiumTab(this.remote, targetId, await this.attach(targetId));
    for (const domain of ["Page", "Runtime", "Log"]) await tab.call(`${domain}.enable`);
    await tab.call("Emulation.setFocusEmulationEnabled", { enabled: true });
    await tab.call("Page.setInterceptFileChooserDialog", { enabled: true });
    await tab.call("Page.addScriptToEvaluateOnNewDocument", { source: preamble });
    await tab.resize(1200, 760);
    await tab.open(url);
    return tab;
  }

  async workerId(): Promise<string | undefined> {
    const { targetInfos } = await this.remote.call<{ targetInfos: { type: string; targetId: string }[] }>(
      "Target.getTargets",
    );
    return targetInfos.find((target) => target.type === "shared_worker")?.targetId;
  }

  /** Ends the shared worker, as a phone does when it is short of memory. */
  async endWorker(): Promise<void> {
    await this.remote.call("Target.closeTarget", { targetId: await this.workerId() });
  }

  /** Moves the shared worker's clock on, as if the device had slept. */
  async sleep(minutes: number): Promise<void> {
    const expression = `{ const now = Date.now; Date.now = () => now() + ${minutes * 60_000}; }`;
    const sessionId = await this.attach((await this.workerId()) ?? "");
    await this.remote.call("Runtime.evaluate", { expression }, sessionId);
    await this.remote.call("Target.detachFromTarget", { sessionId });
  }

  private async attach(targetId: string): Promise<string> {
    return (await this.remote.call<{ sessionId: string }>("Target.attachToTarget", { targetId, flatten: true }))
      .sessionId;
  }

  private listen(): void {
    this.remote.onEvent = (method, parameters) => {
      const text = JSON.stringify(parameters);
      const isRefusal = method === "Log.entryAdded" && /Content Security Policy|Trusted/.test(text);
      if (isRefusal || method === "Runtime.exceptionThrown") this.complaints.push(text);
    };
  }
}
