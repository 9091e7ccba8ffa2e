import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Scope, until } from "./waiting";

/** A server or browser with a home directory of its own. Both go when the scope ends. */
export class Program {
  readonly home: string = mkdtempSync(join(tmpdir(), "notewrap-browser-"));
  private log: string = "";
  private child: ChildProcess | null = null;
  private exit: Promise<unknown> = Promise.resolve();

  constructor(scope: Scope) {
    scope.after(async () => {
      await this.kill();
      rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
    });
  }

  /** Resolves with the first group of `ready`, once the program has logged that. */
  async start(
    name: string,
    words: readonly string[],
    ready: RegExp,
    variables: Record<string, string> = {},
  ): Promise<string> {
    const env = { PATH: process.env.PATH, HOME: this.home, TMPDIR: this.home, LANG: "C.UTF-8", ...variables };
    const child = spawn(name, words, { env, detached: true, stdio: ["ignore", "ignore", "pipe"] });
    this.child = child;
    this.log = "";
    this.exit = new Promise((resolve) => {
      child.on("exit", resolve);
      child.on("error", resolve);
    });
    child.stderr.on("data", (chunk) => {
      this.log += new TextDecoder().decode(chunk);
    });
    await until(`${name} to start`, () => ready.test(this.log) || child.exitCode !== null);
    const answer = ready.exec(this.log)?.[1];
    if (answer === undefined) throw new Error(`${name} did not start. \`make test\` installs it.\n${this.log}`);
    return answer;
  }

  /** Ends it and its children with no warning. */
  async kill(): Promise<void> {
    if (this.child?.exitCode === null) process.kill(-this.child.pid, "SIGKILL");
    this.child = null;
    await this.exit;
  }
}
