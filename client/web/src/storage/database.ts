import { VaultError } from "../core/api";

const NAME: string = "notewrap";
const OPENING_TRIES: number = 25;

/** `lock` holds one value, which says how to get the key. `records` holds what is sealed under that key. */
export interface Stores {
  readonly lock: IDBObjectStore;
  readonly records: IDBObjectStore;
}

export function evicted(): VaultError {
  return new VaultError("no_vault", "The browser has cleared Notewrap’s storage. Join again.");
}

export function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function explain(error: unknown): VaultError {
  if (error instanceof VaultError) return error;
  const name = error instanceof Error ? error.name : "an unknown error";
  if (name === "QuotaExceededError") {
    return new VaultError("storage_full", "The browser has no room left. Free some space on this device.");
  }
  if (name === "VersionError") {
    return new VaultError("newer_format", "A newer Notewrap has used this browser. Close its tabs, and open it again.");
  }
  return new VaultError(
    "failed",
    `The browser’s storage failed with ${name}. Allow this site to keep data, and reload.`,
  );
}

/** Chromium aborts an opening while it is clearing the site's data. */
async function open(tries: number): Promise<IDBDatabase> {
  const request = indexedDB.open(NAME, 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("lock");
    request.result.createObjectStore("records");
  };
  try {
    return await resultOf(request);
  } catch (error) {
    if (tries === 1 || request.error?.name !== "AbortError") throw error;
    await new Promise((resolve) => setTimeout(resolve, 200));
    return open(tries - 1);
  }
}

/** The IndexedDB database. */
export class Database {
  private readonly onLost: () => void;
  private connection: IDBDatabase | null = null;

  /** `onLost` is called when the browser closes the database, as it does to clear it. */
  constructor(onLost: () => void) {
    this.onLost = onLost;
  }

  /** Resolves once the transaction is on the disk. `body` may await nothing but the stores' own requests. */
  async transact<Result>(mode: IDBTransactionMode, body: (stores: Stores) => Promise<Result>): Promise<Result> {
    try {
      this.connection ??= await this.connect();
      const transaction = this.connection.transaction(["lock", "records"], mode, { durability: "strict" });
      const ended = new Promise<DOMException | null>((resolve) => {
        transaction.oncomplete = () => resolve(null);
        transaction.onabort = () => resolve(transaction.error ?? new DOMException("", "AbortError"));
      });
      const stores = { lock: transaction.objectStore("lock"), records: transaction.objectStore("records") };
      const result = await body(stores).catch((error: unknown) => {
        if (transaction.error === null) transaction.abort();
        throw error;
      });
      const failure = await ended;
      if (failure !== null) throw failure;
      return result;
    } catch (error) {
      throw explain(error);
    }
  }

  async erase(): Promise<void> {
    this.connection?.close();
    this.connection = null;
    await resultOf(indexedDB.deleteDatabase(NAME)).catch((error: unknown) => {
      throw explain(error);
    });
  }

  private async connect(): Promise<IDBDatabase> {
    const connection = await open(OPENING_TRIES);
    const lose = (): void => {
      connection.close();
      this.connection = null;
      this.onLost();
    };
    connection.onclose = lose;
    connection.onversionchange = lose;
    return connection;
  }
}
