import {
  type Core,
  type Observer,
  type PairingDetails,
  type Platform,
  type Storage,
  type Vault,
  VaultError,
  type Wasm,
} from "../core/api";
import { Database } from "../storage/database";
import { EncryptedStorage, storedLock } from "../storage/encrypted-storage";
import { type LockPrompt, type LockSecret, makeLock, type OpenLock, openLock } from "../storage/lock";
import { type DeviceControls, failureOf, IDLE_MINUTES, type Joining, type News, type State } from "./protocol";

interface Opened {
  readonly vault: Vault;
  readonly storage: EncryptedStorage;
  readonly unsubscribe: () => void;
}

/** Takes this browser from empty to joined, locked, open and signed out, one step at a time. */
export class Device implements DeviceControls {
  state: State = { phase: "starting" };
  private readonly core: Core;
  private readonly wasm: Wasm;
  private readonly tell: (news: News) => void;
  private readonly database: Database = new Database(() => this.lostStorage());
  private opened: Opened | null = null;
  private joining: AbortController | null = null;
  private lastActivity: number = Date.now();
  private queue: Promise<unknown>;

  /** Nothing is read or written before `ownership` resolves. */
  constructor(core: Core, wasm: Wasm, tell: (news: News) => void, ownership: Promise<void>) {
    this.core = core;
    this.wasm = wasm;
    this.tell = tell;
    const waiting = setTimeout(() => this.enter({ phase: "elsewhere" }), 1500);
    this.queue = ownership.then(() => clearTimeout(waiting)).then(() => this.load(false));
    setInterval(() => this.lockIfIdle(), 30_000);
  }

  /** Waits for a vault that is being opened, as it is when a tab has had to start the worker again. */
  async vault(): Promise<Vault> {
    if (this.state.phase === "starting") await this.queue;
    if (this.opened === null) throw new VaultError("no_vault", "The notes are not open in this browser.");
    return this.opened.vault;
  }

  inspectPairingLink(link: string): Promise<PairingDetails> {
    return this.core.inspectPairingLink(link);
  }

  join(joining: Joining, secret: LockSecret): Promise<void> {
    return this.inTurn(async () => {
      if (this.state.phase !== "empty") throw new VaultError("occupied", "Another tab has joined meanwhile.");
      const observer = this.observeJoin();
      try {
        const storage = this.storage(await makeLock(secret, this.wasm), false);
        const platform = this.platform(storage);
        const vault = await ("link" in joining
          ? this.core.joinByPairing(platform, joining.link, joining.deviceName, observer)
          : this.core.join(platform, joining, observer));
        await this.adopt(vault, storage, secret.kind);
      } catch (error) {
        // The device may have been enrolled and stored before the notes failed to arrive.
        await this.load(false);
        throw error;
      } finally {
        this.joining = null;
      }
    });
  }

  async cancelJoin(): Promise<void> {
    this.joining?.abort();
  }

  retry(): Promise<void> {
    return this.inTurn(async () => {
      if (this.state.phase === "broken") await this.load(false);
    });
  }

  unlock(secret: LockSecret): Promise<void> {
    return this.inTurn(async () => {
      if (this.state.phase !== "locked") return;
      const lock = await storedLock(this.database);
      if (lock === null) return this.load(true);
      await this.open(await openLock(lock, secret, this.wasm));
    });
  }

  lock(): Promise<void> {
    return this.inTurn(async () => {
      if (this.state.phase !== "open" || this.state.lock === "none") return;
      await this.close();
      await this.load(true);
    });
  }

  changeLock(secret: LockSecret): Promise<void> {
    return this.inTurn(async () => {
      if (this.opened === null) throw new VaultError("no_vault", "Unlock the notes first.");
      await this.opened.storage.changeLock(await makeLock(secret, this.wasm));
      this.enter({ phase: "open", lock: secret.kind });
    });
  }

  async noteActivity(): Promise<void> {
    // A phone runs no timers while it sleeps.
    this.lockIfIdle();
    this.lastActivity = Date.now();
  }

  signOut(force: boolean): Promise<void> {
    return this.inTurn(async () => {
      await this.opened?.vault.signOut({ force });
      this.opened?.unsubscribe();
      this.opened = null;
      await this.wipe();
    });
  }

  erase(): Promise<void> {
    return this.inTurn(async () => {
      if (this.state.phase === "locked" || this.state.phase === "broken") await this.wipe();
    });
  }

  /** Finds out what the storage holds. It never makes a key. */
  private async load(isExpected: boolean): Promise<void> {
    try {
      const lock = await storedLock(this.database);
      if (lock === null) this.enter({ phase: "empty", wasEvicted: isExpected });
      else if (lock.prompt.kind !== "none") this.enter({ phase: "locked", prompt: lock.prompt });
      else await this.open(await openLock(lock, { kind: "none" }, this.wasm));
    } catch (error) {
      this.enter({ phase: "broken", failure: failureOf(error) });
    }
  }

  private async open(lock: OpenLock): Promise<void> {
    const storage = this.storage(lock, true);
    try {
      await this.adopt(await this.core.open(this.platform(storage)), storage, lock.lock.prompt.kind);
    } catch (error) {
      this.enter({ phase: "broken", failure: failureOf(error) });
    }
  }

  private async adopt(vault: Vault, storage: EncryptedStorage, lock: LockPrompt["kind"]): Promise<void> {
    this.lastActivity = Date.now();
    this.enter({ phase: "open", lock });
    this.opened = { vault, storage, unsubscribe: vault.subscribe(this.tell) };
    await vault.startLive();
  }

  private async close(): Promise<void> {
    const opened = this.opened;
    this.opened = null;
    opened?.unsubscribe();
    await opened?.vault.close();
  }

  private async wipe(): Promise<void> {
    try {
      await this.database.erase();
    } finally {
      await this.load(false);
    }
  }

  private lostStorage(): void {
    const lost = this.opened;
    void this.inTurn(async () => {
      if (lost === null || lost !== this.opened) return;
      await this.close();
      await this.load(true);
    });
  }

  private lockIfIdle(): void {
    if (Date.now() - this.lastActivity > IDLE_MINUTES * 60_000) void this.lock();
  }

  private observeJoin(): Observer {
    this.joining = new AbortController();
    let state: State & { phase: "joining" } = { phase: "joining", progress: null, applicant: null };
    const update = (change: Partial<typeof state>): void => {
      state = { ...state, ...change };
      if (this.state.phase === "joining") this.enter(state);
    };
    this.enter(state);
    return {
      signal: this.joining.signal,
      onProgress: (progress) => update({ progress, applicant: null }),
      onAnswered: (applicant) => update({ applicant }),
    };
  }

  private storage(lock: OpenLock, isStored: boolean): EncryptedStorage {
    return new EncryptedStorage(this.database, lock, isStored, () => this.lostStorage());
  }

  private platform(storage: Storage): Platform {
    return {
      storage,
      wasm: this.wasm,
      fetch: (url, init) =>
        fetch(url, { ...init, credentials: "omit", cache: "no-store", referrerPolicy: "no-referrer" }),
      now: Date.now,
      random: (count) => crypto.getRandomValues(new Uint8Array(count)),
    };
  }

  private enter(state: State): void {
    this.state = state;
    this.tell({ type: "state", state });
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const result = this.queue.then(step);
    this.queue = result.catch(() => undefined);
    return result;
  }
}
