import type { Bytes, Storage } from "../api";
import type { Changes } from "./records";

/** Holds a new device's records in memory until the vault has accepted it, so that a failed join leaves nothing. */
export class StagedStorage implements Storage {
  private staged: Changes | null = new Map();

  constructor(private readonly storage: Storage) {}

  async get(key: string): Promise<Bytes | undefined> {
    return this.staged ? (this.staged.get(key) ?? undefined) : this.storage.get(key);
  }

  async commit(changes: ReadonlyMap<string, Bytes | null>): Promise<void> {
    if (!this.staged) return this.storage.commit(changes);
    for (const [key, value] of changes) this.staged.set(key, value);
  }

  /** Stores it all in one commit. Later commits go straight through. */
  async flush(): Promise<void> {
    if (this.staged) await this.storage.commit(this.staged);
    this.staged = null;
  }
}
