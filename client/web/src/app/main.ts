// The page's entry point: shows the screen for the device's state.

import { brokenScreen, elsewhereScreen, lackingScreen } from "../screens/obstacles";
import { unlockScreen } from "../screens/unlock";
import { welcomeScreen } from "../screens/welcome";
import { workspaceScreen } from "../screens/workspace";
import { closeDialogs } from "../ui/dialogs";
import { fill } from "../ui/dom";
import { clearToasts, lastingToast, toast } from "../ui/toast";
import type { State } from "../worker/protocol";
import { Connection } from "./connection";
import { install, persistIfInstalled } from "./installation";
import { lacking } from "./requirements";
import { takePairingLink } from "./routes";

const root: HTMLElement = document.getElementById("app") ?? document.body;

class App {
  private readonly connection: Connection = new Connection();
  private shown: State["phase"] = "starting";
  private life: AbortController = new AbortController();
  private link: string | null = takePairingLink();

  constructor() {
    this.connection.listen((news) => news.type === "state" && this.follow(news.state));
    this.connection.listen((news) => {
      if (news.type === "notice") (news.kind === "conflict" ? toast : lastingToast)(news.message);
    });
    addEventListener("hashchange", () => this.takeLink());
    for (const type of ["pointerdown", "keydown", "input", "wheel", "visibilitychange"]) {
      document.addEventListener(type, () => this.connection.device.noteActivity().catch(() => undefined));
    }
  }

  private takeLink(): void {
    this.link = takePairingLink();
    if (this.link === null) return;
    if (this.shown === "empty") this.shown = "starting";
    this.follow(this.connection.state);
  }

  /** A screen outlasts a join and a new start of the worker, so that what was typed stays. */
  private follow(state: State): void {
    const phase = state.phase === "joining" ? "empty" : state.phase;
    if (phase !== "starting" && (phase !== this.shown || phase === "broken")) {
      this.shown = phase;
      this.life.abort();
      this.life = new AbortController();
      closeDialogs();
      clearToasts();
      fill(root, this.screen(state, this.life.signal));
      root.querySelector<HTMLElement>("[autofocus]")?.focus();
    }
    if (this.link === null || phase === "starting" || phase === "elsewhere") return;
    if (phase !== "empty") toast("This browser has a vault already. To use that pairing link, sign out first.");
    this.link = null;
  }

  private screen(state: State, signal: AbortSignal): HTMLElement {
    switch (state.phase) {
      case "open":
        persistIfInstalled();
        return workspaceScreen(this.connection, signal);
      case "locked":
        return unlockScreen(this.connection, state.prompt);
      case "broken":
        return brokenScreen(this.connection, state.failure);
      case "elsewhere":
        return elsewhereScreen();
      default:
        return welcomeScreen(this.connection, this.link, signal);
    }
  }
}

async function start(): Promise<void> {
  const missing = self === top ? await lacking() : ["A tab of its own. Notewrap does not run inside another page"];
  if (missing.length > 0) return fill(root, lackingScreen(missing));
  new App();
  await install();
}

void start();
