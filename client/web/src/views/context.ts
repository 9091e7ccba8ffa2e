import type { Connection, RemoteVault } from "../app/connection";
import type { NoteId, Progress, Status } from "../core/api";
import { Catalogue } from "../notes/catalogue";
import { attempt } from "../ui/toast";
import type { News } from "../worker/protocol";

/** What every view of an open vault shares: the list of notes and the status, kept up to date. */
export class Context {
  readonly connection: Connection;
  readonly vault: RemoteVault;
  readonly catalogue: Catalogue = new Catalogue();
  status: Status;
  progress: Progress | null = null;
  private readonly events: EventTarget = new EventTarget();

  private constructor(connection: Connection, status: Status) {
    this.connection = connection;
    this.vault = connection.vault;
    this.status = status;
  }

  static async load(connection: Connection, signal: AbortSignal): Promise<Context> {
    const context = new Context(connection, await connection.vault.status());
    connection.listen((news) => context.take(news), signal);
    await context.reload();
    return context;
  }

  get canWrite(): boolean {
    return !this.status.isReadOnly && !this.status.isRevoked;
  }

  /** The listener is given a test of whether a note is among those that changed. */
  onNotes(listener: (hasChanged: (id: NoteId) => boolean) => void, signal: AbortSignal): void {
    const hear = (event: Event): void => listener((event as CustomEvent<(id: NoteId) => boolean>).detail);
    this.events.addEventListener("notes", hear, { signal });
  }

  onStatus(listener: () => void, signal: AbortSignal): void {
    this.events.addEventListener("status", listener, { signal });
  }

  private async reload(): Promise<void> {
    this.catalogue.replace(await this.vault.list());
    this.status = await this.vault.status();
    this.progress = null;
    this.events.dispatchEvent(new CustomEvent("notes", { detail: () => true }));
    this.events.dispatchEvent(new Event("status"));
  }

  private take(news: News): void {
    if (news.type === "notes") {
      this.catalogue.update(news.changed, news.removed);
      const ids = new Set([...news.changed.map((note) => note.id), ...news.removed]);
      this.events.dispatchEvent(new CustomEvent("notes", { detail: (id: NoteId) => ids.has(id) }));
    } else if (news.type === "state") {
      if (news.state.phase === "open") void attempt(() => this.reload());
    } else if (news.type !== "notice") {
      if (news.type === "status") this.status = news.status;
      else this.progress = news.progress;
      this.events.dispatchEvent(new Event("status"));
    }
  }
}
