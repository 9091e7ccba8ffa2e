import {
  type Applicant,
  type Base,
  type Bytes,
  type Conflict,
  type Credential,
  type DeletedNote,
  type Member,
  type Note,
  type NoteContent,
  type NoteId,
  type PairingOffer,
  type PasskeyOutput,
  type Platform,
  type Revision,
  type SearchHit,
  type Status,
  type Vault,
  VaultError,
  type VaultEvent,
  type WriteReceipt,
} from "../api";
import { fingerprint } from "../format/entry";
import { asText, NO_CONTENT, sameContent } from "../format/version";
import { ContentReader } from "../log/content-reader";
import type { EntryReader } from "../log/entry-reader";
import { LogFetcher } from "../log/log-fetcher";
import type { VerifiedLog } from "../log/verified-log";
import { Directory } from "../members/directory";
import type { Notebook } from "../notes/notebook";
import { Organiser, requireNote } from "../notes/organiser";
import type { Author } from "../notes/reconciler";
import { decodeBase, encodeBase, type Receipt, Scribe } from "../notes/scribe";
import { RelayClient } from "../relay/client";
import { Transport } from "../relay/transport";
import type { Identity } from "../store/identity";
import type { NoteStore, Origin } from "../store/note-store";
import { utf8 } from "../support/bytes";
import { explain, explained, hasCode } from "../support/errors";
import { Queue } from "../support/tasks";
import { newEntryReader } from "../sync/context";
import { Live } from "../sync/live";
import { Pull } from "../sync/pull";
import { Push } from "../sync/push";
import { Attachments, noteDamaged, requireSmallEnough } from "./attachments";
import { Catalogue } from "./catalogue";
import type { Events } from "./events";
import type { Health } from "./health";
import { History } from "./history";
import { MemberDesk } from "./member-desk";

/** What a device has stored, once it is loaded. */
export interface Belongings {
  readonly identity: Identity;
  readonly deviceId: string;
  readonly log: VerifiedLog;
  readonly store: NoteStore;
  readonly health: Health;
}

const DEFAULT_SEARCH_LIMIT: number = 100;

/** The `Vault`. It hands each call to the job that it is for, and decides nothing itself. */
export class Device implements Vault {
  private readonly closing: AbortController = new AbortController();
  /** Whatever reads or extends the log runs here. Local work never does. */
  private readonly jobs: Queue = new Queue();
  private readonly calls: Set<Promise<unknown>> = new Set();
  private readonly author: Author;
  private readonly client: RelayClient;
  private readonly catalogue: Catalogue;
  private readonly directory: Directory;
  private readonly attachments: Attachments;
  private readonly past: History;
  private readonly desk: MemberDesk;
  private readonly pull: Pull;
  private readonly push: Push;
  private live: Live | null = null;
  private isSyncing: boolean = false;
  private isLeaving: boolean = false;

  constructor(
    private readonly own: Belongings,
    platform: Platform,
    private readonly events: Events,
  ) {
    const { identity, log, store } = own;
    const { wasm, now, random } = platform;
    this.author = { wasm, now, random, deviceName: identity.name };
    const transport = new Transport(identity.url, platform.fetch, this.closing.signal);
    this.client = new RelayClient(transport, identity.account, log.device.signing);
    const fetcher = new LogFetcher(log, this.client, (done, total) => events.progress("verifying", done, total));
    const newReader = (): EntryReader => newEntryReader(fetcher, platform, events);
    this.catalogue = new Catalogue(store);
    this.directory = new Directory(log);
    const newContentReader = (): ContentReader => new ContentReader(newReader().blobs, wasm);
    this.attachments = new Attachments(store, newContentReader, () => this.jobs.run(() => this.pull.run()));
    this.past = new History(store, this.directory, newReader, this.author, events);
    this.desk = new MemberDesk(fetcher, this.directory, this.jobs, platform, events);
    this.pull = new Pull(fetcher, store, newReader, this.author, events);
    this.push = new Push(log, this.client, store, this.pull, platform, events);
    store.onCommit = (old, origin) => this.announceCommit(old, origin);
  }

  subscribe(listener: (event: VaultEvent) => void): () => void {
    return this.events.subscribe(listener);
  }

  status(): Promise<Status> {
    return this.call(() => this.currentStatus());
  }

  list(): Promise<Note[]> {
    return this.call(() => this.catalogue.list());
  }

  read(id: NoteId): Promise<NoteContent> {
    return this.call(async () => {
      const { store } = this.own;
      const record = requireNote(store.notebook, id);
      if (record.version.kind === "folder")
        throw new VaultError("invalid_input", `${record.version.path} is a folder.`);
      const note = this.catalogue.describe(record);
      const content = this.catalogue.shownContent(record);
      if (!content) throw noteDamaged();
      store.keepAsBase(content);
      const bytes = store.text(content)?.slice() ?? (await this.showingProgress(() => this.attachments.read(content)));
      const base = encodeBase({ id: record.id, version: { ...record.version, content } });
      return { note, bytes, text: asText(bytes), base, isStandIn: !sameContent(content, record.version.content) };
    });
  }

  readHeld(id: NoteId): Promise<Bytes | null> {
    return this.call(async () => {
      const { store } = this.own;
      const record = store.notebook.record(id);
      const content = record && this.catalogue.shownContent(record);
      return content && (store.text(content)?.slice() ?? (await store.attachments.get(content)) ?? null);
    });
  }

  search(query: string, limit: number = DEFAULT_SEARCH_LIMIT): Promise<SearchHit[]> {
    return this.call(() => this.catalogue.search(query, limit));
  }

  create(path: string, content: Bytes | string): Promise<WriteReceipt> {
    return this.writing(content, async (draft, bytes) => {
      const holder = await new Organiser(draft, this.author).create(path, "file", await draft.add(bytes));
      return { outcome: "saved", holder, seen: holder };
    });
  }

  write(base: Base, content: Bytes | string): Promise<WriteReceipt> {
    return this.writing(content, async (draft, bytes) =>
      new Scribe(draft, this.author).write(decodeBase(base), await draft.add(bytes)),
    );
  }

  createFolder(path: string): Promise<Note> {
    return this.call(async () =>
      this.catalogue.describe(await this.organise((it) => it.create(path, "folder", NO_CONTENT))),
    );
  }

  rename(id: NoteId, path: string): Promise<Note> {
    return this.call(async () => this.catalogue.describe(await this.organise((it) => it.rename(id, path))));
  }

  renameFolder(path: string, target: string): Promise<void> {
    return this.call(() => this.organise((it) => it.renameFolder(path, target)));
  }

  delete(id: NoteId): Promise<void> {
    return this.call(() => this.organise((it) => it.delete(id)));
  }

  deleteFolder(path: string): Promise<void> {
    return this.call(() => this.organise((it) => it.deleteFolder(path)));
  }

  trash(): Promise<DeletedNote[]> {
    return this.call(() => this.job(() => this.past.trash()));
  }

  undelete(id: NoteId, path?: string): Promise<Note> {
    return this.call(async () => {
      const remains = this.past.remainsAtHand(id) ?? (await this.job(() => this.past.remains(id)));
      const { text = this.own.store.text(remains.version.content), place } = remains;
      const record = await this.organise(async (organiser, draft) => {
        if (text) await draft.add(text);
        if (place) draft.places.set(place.content.hash, place);
        return organiser.undelete(remains, path ?? remains.version.path);
      });
      return this.catalogue.describe(record);
    });
  }

  history(id: NoteId): Promise<Revision[]> {
    return this.call(() => this.job(() => this.past.revisions(id)));
  }

  readRevision(id: NoteId, revision: number): Promise<Bytes> {
    return this.call(() => this.job(() => this.past.read(id, revision)));
  }

  conflicts(): Promise<Conflict[]> {
    return this.call(() => this.catalogue.conflicts());
  }

  resolve(copy: NoteId, choice: "note" | "copy" | "both" | { readonly content: Bytes | string }): Promise<void> {
    return this.call(() => {
      const given = typeof choice === "string" ? choice : ownBytes(choice.content);
      return this.organise(async (it, draft) =>
        it.resolve(copy, typeof given === "string" ? given : await draft.add(given)),
      );
    });
  }

  sync(): Promise<void> {
    return this.call(() => this.job(() => this.syncOnce()));
  }

  startLive(): Promise<void> {
    return this.call(() => {
      if (this.live) return this.live.syncNow();
      this.live = new Live(this.own.log, this.client, () => this.sync());
      void this.live.run();
    });
  }

  async stopLive(): Promise<void> {
    this.live?.stop();
    this.live = null;
  }

  members(): Promise<Member[]> {
    return this.call(() => this.directory.members());
  }

  enrolPasskey(passkey: PasskeyOutput, label: string, credential: Credential): Promise<Member> {
    return this.atDesk(() => this.desk.enrolPasskey(passkey, label, credential));
  }

  revoke(memberId: string, credential: Credential): Promise<void> {
    return this.atDesk(() => this.desk.revoke(memberId, credential));
  }

  rotate(credential: Credential): Promise<void> {
    return this.atDesk(() => this.desk.rotate(credential));
  }

  offerPairing(): Promise<PairingOffer> {
    return this.atDesk(() => this.desk.offerPairing());
  }

  awaitApplicant(): Promise<Applicant> {
    return this.call(() => this.desk.awaitApplicant());
  }

  approvePairing(credential: Credential, options: { readonly isReadOnly?: boolean } = {}): Promise<Member> {
    return this.atDesk(() => this.desk.approvePairing(credential, options.isReadOnly === true));
  }

  cancelPairing(): Promise<void> {
    return this.call(() => this.desk.cancelPairing());
  }

  async signOut({ force = false }: { readonly force?: boolean } = {}): Promise<void> {
    // A change that was accepted from here on could miss the last sync, and would be wiped.
    this.isLeaving = true;
    try {
      await this.own.store.settled();
      await this.leave(force);
      await this.close();
    } finally {
      this.isLeaving = false;
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.stopLive();
    await this.desk.cancelPairing();
    await Promise.allSettled(this.calls);
  }

  private async leave(force: boolean): Promise<void> {
    const tolerate = (error: unknown): void => {
      if (!force && !hasCode(error, "revoked")) throw error;
    };
    const failure = await this.sync().then(() => null, explain);
    const unsent = this.own.store.notebook.outbox.size;
    if (unsent > 0 && !force) {
      const count = unsent === 1 ? "A change has" : `${unsent} changes have`;
      throw new VaultError(
        "unsent_changes",
        `${count} not been sent, and would be lost. ${failure?.message ?? "Sync first."}`,
      );
    }
    await this.call(() => this.desk.leave()).catch(tolerate);
  }

  private async syncOnce(): Promise<void> {
    const { health, log } = this.own;
    this.isSyncing = true;
    this.announceStatus();
    try {
      await this.pull.run();
      await this.directory.announce(this.events);
      await this.directory.warnOfMissingSlots(this.events);
      if (!log.isReadOnly) await this.push.run();
      await health.noteSuccess(this.author.now());
    } catch (error) {
      if (!this.closing.signal.aborted) await health.noteFailure(explain(error));
      throw error;
    } finally {
      this.isSyncing = false;
      this.announceStatus();
    }
  }

  private currentStatus(): Status {
    const { identity, deviceId, log, store, health } = this.own;
    const versions = [...store.notebook.tree.versions.values()];
    return {
      url: identity.url,
      account: identity.account,
      deviceId,
      deviceName: identity.name,
      fingerprint: fingerprint(log.chain.head),
      isReadOnly: log.isReadOnly,
      isRevoked: log.isRevoked,
      isSyncing: this.isSyncing,
      notes: versions.filter((version) => version.kind !== "folder").length,
      unsent: store.notebook.outbox.size,
      conflicts: versions.filter((version) => version.conflictOf).length,
      ...health.outcome,
      needsLinux: health.needsLinux(store.notebook.ledger),
      usage: this.client.transport.usage,
    };
  }

  private announceStatus(): void {
    if (this.events.hasListeners) this.events.emit({ type: "status", status: this.currentStatus() });
  }

  private announceCommit(old: Notebook, origin: Origin): void {
    if (origin === "local") this.live?.syncSoon();
    if (!this.events.hasListeners) return;
    const { changed, removed } = this.catalogue.changesSince(old);
    if (changed.length === 0 && removed.length === 0) return;
    this.events.emit({ type: "notes", changed, removed, origin });
    this.announceStatus();
  }

  private writing(
    content: Bytes | string,
    write: (draft: Notebook, bytes: Bytes) => Promise<Receipt>,
  ): Promise<WriteReceipt> {
    return this.call(async () => {
      const bytes = ownBytes(content);
      const { outcome, holder, seen } = await this.organise(async (_, draft) => {
        const receipt = await write(draft, bytes);
        this.own.store.keepAsBase(receipt.seen.version.content, draft);
        return receipt;
      });
      return { outcome, note: this.catalogue.describe(holder), base: encodeBase(seen) };
    });
  }

  private organise<Value>(work: (organiser: Organiser, draft: Notebook) => Promise<Value>): Promise<Value> {
    if (this.isLeaving) throw new VaultError("busy", "This browser is signing out, so nothing was changed.");
    if (this.own.log.isReadOnly) {
      throw new VaultError(
        "read_only",
        "This device is read-only, so nothing was changed. Do that on a device that may write.",
      );
    }
    return this.own.store.change("local", (draft) => work(new Organiser(draft, this.author), draft));
  }

  private atDesk<Value>(work: () => Promise<Value>): Promise<Value> {
    return this.call(() => this.showingProgress(work).finally(() => this.announceStatus()));
  }

  private job<Value>(work: () => Promise<Value>): Promise<Value> {
    return this.jobs.run(() => this.showingProgress(work));
  }

  private showingProgress<Value>(work: () => Promise<Value>): Promise<Value> {
    return work().finally(() => this.events.endProgress());
  }

  /** Every call passes here, so that it fails only with a `VaultError`, and `close` can wait for it. */
  private async call<Value>(work: () => Promise<Value> | Value): Promise<Value> {
    if (this.closing.signal.aborted) throw new VaultError("cancelled", "The vault has been closed. Open it again.");
    const result = explained(async () => work());
    this.calls.add(result);
    return result.finally(() => this.calls.delete(result));
  }
}

/** A copy, which the caller cannot change or transfer afterwards. */
function ownBytes(content: Bytes | string): Bytes {
  requireSmallEnough(content.length);
  const bytes = typeof content === "string" ? utf8(content) : new Uint8Array(content);
  requireSmallEnough(bytes.length);
  return bytes;
}
