import assert from "node:assert/strict";
import { join, open } from "../../../src/core";
import {
  type Bytes,
  type Credential,
  type ErrorCode,
  type Note,
  type Platform,
  type Storage,
  type Vault,
  VaultError,
  type VaultEvent,
  type WriteReceipt,
} from "../../../src/core/api";
import { hashOf } from "../../../src/core/crypto/primitives";
import { sleep } from "../../../src/core/support/tasks";
import { wasm } from "../../support/wasm";

export const ACCOUNT: string = "ada";

/** Stands between a browser and its relay. `route` is what follows `/v1/`. */
export type Wire = (route: string, body: Bytes, forward: () => Promise<Response>) => Promise<Response>;

export const OFFLINE: Wire = () => Promise.reject(new TypeError("offline"));

export function random(count: number): Bytes {
  return crypto.getRandomValues(new Uint8Array(count));
}

export function answer(body: Bytes): Response {
  return new Response(body, { headers: { "Content-Type": "application/vnd.notewrap" } });
}

export function refusal(code: string): Response {
  return Response.json({ error: { code, message: "no" } }, { status: 409 });
}

export async function bodyOf(response: Response): Promise<Bytes> {
  return new Uint8Array(await response.arrayBuffer());
}

/** The code with which the work fails, or null. */
export async function failure(work: Promise<unknown>): Promise<ErrorCode | null> {
  try {
    await work;
    return null;
  } catch (error) {
    if (error instanceof VaultError && error.code !== "failed") return error.code;
    throw error;
  }
}

export async function eventually(condition: () => Promise<boolean> | boolean): Promise<void> {
  for (let tries = 0; !(await condition()); tries++) {
    assert.ok(tries < 3000, "it never came about");
    await sleep(20);
  }
}

export class MemoryStorage implements Storage {
  /** Says whether there is no room for a commit. */
  refuses: (changes: ReadonlyMap<string, Bytes | null>) => boolean = () => false;

  constructor(readonly records: Map<string, Bytes> = new Map()) {}

  get size(): number {
    return [...this.records.values()].reduce((sum, record) => sum + record.length, 0);
  }

  async get(key: string): Promise<Bytes | undefined> {
    return this.records.get(key)?.slice();
  }

  async commit(changes: ReadonlyMap<string, Bytes | null>): Promise<void> {
    if (this.refuses(changes)) throw new VaultError("storage_full", "There is no room.");
    for (const [key, value] of changes) {
      if (value) this.records.set(key, value.slice());
      else this.records.delete(key);
    }
  }
}

/** The core, with its records in memory. */
export class Browser {
  wire: Wire | null = null;
  readonly events: VaultEvent[] = [];
  readonly platform: Platform;
  private opened: Vault | null = null;

  constructor(
    readonly name: string,
    readonly storage: MemoryStorage = new MemoryStorage(),
  ) {
    const send = (url: string, init: RequestInit): Promise<Response> => {
      const forward = (): Promise<Response> => fetch(url, init);
      return this.wire ? this.wire(url.slice(url.indexOf("/v1/") + 4), init.body as Bytes, forward) : forward();
    };
    this.platform = { storage, wasm, fetch: send, now: Date.now, random };
  }

  get vault(): Vault {
    assert.ok(this.opened, "the vault is not open");
    return this.opened;
  }

  get notices(): string[] {
    return this.events.flatMap((event) => (event.type === "notice" ? event.message : []));
  }

  adopt(vault: Vault): this {
    this.opened = vault;
    vault.subscribe((event) => this.events.push(structuredClone(event)));
    return this;
  }

  async join(url: string, credential: Credential, account: string = ACCOUNT): Promise<this> {
    return this.adopt(await join(this.platform, { url, account, deviceName: this.name, credential }));
  }

  /** As when the tab is closed, and opened again. */
  async reopen(): Promise<this> {
    await this.close();
    return this.adopt(await open(this.platform));
  }

  /** The same device, as if its data had been copied. */
  clone(): Promise<Browser> {
    return new Browser(this.name, new MemoryStorage(new Map(this.storage.records))).reopen();
  }

  async close(): Promise<void> {
    await this.opened?.close();
  }

  async note(path: string): Promise<Note> {
    const note = (await this.vault.list()).find((candidate) => candidate.path === path);
    assert.ok(note, `there is no note at ${path}`);
    return note;
  }

  async text(path: string): Promise<string | null> {
    return (await this.vault.read((await this.note(path)).id)).text;
  }

  async put(path: string, content: string | Bytes): Promise<WriteReceipt> {
    const note = (await this.vault.list()).find((candidate) => candidate.path === path);
    return note ? this.vault.write((await this.vault.read(note.id)).base, content) : this.vault.create(path, content);
  }

  /** Each text by its path. */
  async texts(): Promise<Record<string, string | null>> {
    const notes = (await this.vault.list()).filter((note) => note.kind === "text");
    return Object.fromEntries(
      await Promise.all(notes.map(async ({ id, path }) => [path, (await this.vault.read(id)).text])),
    );
  }

  /** The hash of what can be read of each file, by its path. */
  async hashes(): Promise<Record<string, string>> {
    const hashes: Record<string, string> = {};
    for (const { id, path, kind } of await this.vault.list()) {
      if (kind !== "folder") hashes[path] = await hashOf((await this.vault.read(id)).bytes);
    }
    return hashes;
  }
}
