import { type Bytes, type Storage, VaultError } from "../core/api";
import { type Database, evicted, resultOf, type Stores } from "./database";
import type { Lock, OpenLock } from "./lock";
import { type Sealed, seal, unseal } from "./sealing";

const LOCK: string = "current";

function damaged(): VaultError {
  return new VaultError("state_damaged", "What this browser stored is damaged. Erase it, and join again.");
}

/** Null if nothing is stored. */
export function storedLock(database: Database): Promise<Lock | null> {
  return database.transact("readonly", async (stores) => {
    const lock = await resultOf<Lock | undefined>(stores.lock.get(LOCK));
    if (lock === undefined && (await resultOf(stores.records.count())) > 0) throw damaged();
    return lock ?? null;
  });
}

/** The core's records, each sealed under the lock's key. */
export class EncryptedStorage implements Storage {
  private readonly database: Database;
  private readonly onEvicted: () => void;
  private current: OpenLock;
  /** The ID of the lock that the database must have. A new lock is stored with the first records. */
  private storedId: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(database: Database, lock: OpenLock, isStored: boolean, onEvicted: () => void) {
    this.database = database;
    this.onEvicted = onEvicted;
    this.current = lock;
    this.storedId = isStored ? lock.lock.id : undefined;
  }

  get(name: string): Promise<Bytes | undefined> {
    return this.inTurn(() => this.read(name));
  }

  commit(changes: ReadonlyMap<string, Bytes | null>): Promise<void> {
    return this.inTurn(() => this.write(changes, this.current));
  }

  /** Seals every record under another lock's key, all or nothing. */
  changeLock(lock: OpenLock): Promise<void> {
    return this.inTurn(async () => {
      const names = await this.transact("readonly", (stores) => resultOf(stores.records.getAllKeys()));
      const records = new Map<string, Bytes | null>();
      for (const name of names.map(String)) records.set(name, (await this.read(name)) ?? null);
      await this.write(records, lock);
    });
  }

  private async read(name: string): Promise<Bytes | undefined> {
    const sealed = await this.transact("readonly", (stores) => resultOf<Sealed | undefined>(stores.records.get(name)));
    if (sealed === undefined) return undefined;
    const value = await unseal(this.current.key, `record ${name}`, sealed);
    if (value === null) throw damaged();
    return value;
  }

  private async write(changes: ReadonlyMap<string, Bytes | null>, lock: OpenLock): Promise<void> {
    const records = new Map<string, Sealed | null>();
    for (const [name, value] of changes) records.set(name, value && (await seal(lock.key, `record ${name}`, value)));
    await this.transact("readwrite", async (stores) => {
      if (lock.lock.id !== this.storedId) stores.lock.put(lock.lock, LOCK);
      for (const [name, sealed] of records) {
        if (sealed === null) stores.records.delete(name);
        else stores.records.put(sealed, name);
      }
    });
    this.current = lock;
    this.storedId = lock.lock.id;
  }

  /** Refuses a database that was cleared, so that half a device is never stored in it. */
  private transact<Result>(mode: IDBTransactionMode, body: (stores: Stores) => Promise<Result>): Promise<Result> {
    return this.database.transact(mode, async (stores) => {
      const lock = await resultOf<Lock | undefined>(stores.lock.get(LOCK));
      if (lock?.id === this.storedId) return body(stores);
      this.onEvicted();
      throw evicted();
    });
  }

  private inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(action);
    this.queue = result.catch(() => undefined);
    return result;
  }
}
