// The real relay and the real command, in a temporary directory.

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Bytes, Credential } from "../../../src/core/api";
import { hashOf } from "../../../src/core/crypto/primitives";
import { concat, fromUtf8 } from "../../../src/core/support/bytes";
import { ACCOUNT, Browser, eventually } from "./browser";

export const PASSWORD: string = "marble otter quietly juggles";

const PROGRAMS: string = process.env.NOTEWRAP_TEST_PROGRAMS ?? ".build/release";

/** A program that has been started. */
export class Run {
  readonly child: ChildProcess;
  readonly exit: Promise<number | null>;
  private readonly out: Bytes[] = [];
  private readonly err: Bytes[] = [];

  constructor(program: string, words: readonly string[], input: string = "") {
    this.child = spawn(join(PROGRAMS, program), words);
    this.child.stdout.on("data", (chunk) => this.out.push(new Uint8Array(chunk)));
    this.child.stderr.on("data", (chunk) => this.err.push(new Uint8Array(chunk)));
    this.child.stdin.end(input);
    this.exit = new Promise((resolve, reject) => {
      this.child.on("close", resolve);
      this.child.on("error", reject);
    });
  }

  get output(): string {
    return fromUtf8(concat(this.out)) ?? "";
  }

  get errors(): string {
    return fromUtf8(concat(this.err)) ?? "";
  }

  async succeed(): Promise<string> {
    assert.equal(await this.exit, 0, this.errors + this.output);
    return this.output;
  }
}

/** A device of the command's, with a mirrored folder. */
export class Linux {
  readonly folder: string;
  private readonly home: string;

  constructor(
    directory: string,
    readonly name: string,
  ) {
    this.folder = join(directory, name);
    this.home = join(directory, `${name}-home`);
    mkdirSync(this.folder, { recursive: true });
  }

  /** What `init` and `join` need to be told of it. */
  get options(): string[] {
    return ["--folder", this.folder, "--device-name", this.name, "--key-store", "file"];
  }

  start(words: readonly string[], input?: string): Run {
    return new Run("notewrap", [...words, "--home", this.home, "--json"], input);
  }

  async run<Value = unknown>(...words: string[]): Promise<Value> {
    return JSON.parse(await this.start(words).succeed());
  }

  /** It fails at any warning, such as of an entry that was ignored. */
  async sync(): Promise<void> {
    assert.deepEqual((await this.run<{ warnings: string[] }>("sync", "--allow-deletes")).warnings, []);
  }

  write(path: string, content: string | Bytes): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  /** Writes files, and syncs. */
  async send(files: Record<string, string | Bytes>): Promise<void> {
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    await this.sync();
  }

  text(path: string): string {
    return readFileSync(join(this.folder, path), "utf8");
  }

  texts(): Record<string, string> {
    return Object.fromEntries(filesIn(this.folder).map((path) => [path, this.text(path)]));
  }

  hashes(): Promise<Record<string, string>> {
    return hashesIn(this.folder);
  }
}

export function filesIn(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true });
  return paths.filter((path) => path !== ".notewrap" && statSync(join(folder, path)).isFile()).sort();
}

export async function hashesIn(folder: string): Promise<Record<string, string>> {
  const row = async (path: string): Promise<[string, string]> => [path, await hashOf(readFileSync(join(folder, path)))];
  return Object.fromEntries(await Promise.all(filesIn(folder).map(row)));
}

export class World {
  readonly directory: string = mkdtempSync(join(tmpdir(), "notewrap-web-"));
  readonly laptop: Linux = new Linux(this.directory, "laptop");
  url: string = "";
  code: Credential = { kind: "recovery-code", code: "" };
  private data: string = join(this.directory, "relay");
  private relay: Run | null = null;
  private readonly browsers: Browser[] = [];
  private backups: number = 0;

  /** @param scope A test, at whose end all is stopped and deleted. */
  constructor(scope: { after(action: () => unknown): void }) {
    scope.after(async () => {
      for (const browser of this.browsers) await browser.close();
      await this.stopRelay();
      rmSync(this.directory, { recursive: true, force: true });
    });
  }

  /** With a vault that the laptop has made of these files. */
  static async with(
    scope: { after(action: () => unknown): void },
    files: Record<string, string | Bytes>,
  ): Promise<World> {
    const world = new World(scope);
    await world.startRelay();
    for (const [path, content] of Object.entries(files)) world.laptop.write(path, content);
    const words = ["init", ...world.address, ...world.laptop.options, "--password-file", "-", "--kdf", "pbkdf2"];
    const { recoveryCode } = JSON.parse(await world.laptop.start(words, PASSWORD).succeed());
    world.useCode(recoveryCode);
    return world;
  }

  get address(): string[] {
    return ["--relay", this.url, "--account", ACCOUNT];
  }

  /** Gives the command the recovery code. */
  get credential(): string[] {
    return ["--recovery-code-file", join(this.directory, "code")];
  }

  useCode(code: string): void {
    this.code = { kind: "recovery-code", code };
    writeFileSync(join(this.directory, "code"), code, { mode: 0o600 });
  }

  /** One that has not joined. */
  newBrowser(name: string = "phone"): Browser {
    return this.keep(new Browser(name));
  }

  browser(name: string = "phone"): Promise<Browser> {
    return this.newBrowser(name).join(this.url, this.code);
  }

  keep(browser: Browser): Browser {
    this.browsers.push(browser);
    return browser;
  }

  async linux(name: string, url: string = this.url): Promise<Linux> {
    const device = new Linux(this.directory, name);
    await device.run("join", "--relay", url, "--account", ACCOUNT, ...device.options, ...this.credential);
    return device;
  }

  operate(...words: string[]): Promise<string> {
    return new Run("notewrap-relay", [...words, "--data", this.data]).succeed();
  }

  async backUpRelay(): Promise<string> {
    const file = join(this.directory, `backup-${++this.backups}`);
    await this.operate("backup", file);
    return file;
  }

  /** The relay comes back at the same address with what the file has; or with nothing. */
  async restoreRelay(file: string | null): Promise<void> {
    await this.stopRelay();
    this.data = join(this.directory, `relay-${++this.backups}`);
    if (file) await this.operate("restore", file);
    await this.startRelay();
  }

  async startRelay(): Promise<void> {
    const address = this.url.replace("http://", "") || "127.0.0.1:0";
    const relay = new Run("notewrap-relay", ["serve", "--data", this.data, "--listen", address, "--open-signup"]);
    this.relay = relay;
    const listening = (): string | undefined => /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(relay.errors)?.[1];
    await eventually(() => listening() !== undefined || relay.child.exitCode !== null);
    this.url = listening() ?? assert.fail(relay.errors);
  }

  async stopRelay(): Promise<void> {
    this.relay?.child.kill("SIGKILL");
    await this.relay?.exit;
    this.relay = null;
  }
}
