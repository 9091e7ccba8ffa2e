import { type Bytes, type DeletedNote, type NoteId, type Revision, VaultError } from "../api";
import { type Difference, differenceOf, isAttachment, type Stored } from "../format/places";
import { sameContent } from "../format/version";
import { Chronicle, type Event } from "../log/chronicle";
import type { EntryReader } from "../log/entry-reader";
import type { Directory } from "../members/directory";
import type { NoteRecord } from "../notes/note-tree";
import type { Author } from "../notes/reconciler";
import type { NoteStore } from "../store/note-store";
import { hasCode, unlessMalformed } from "../support/errors";
import type { Reporter } from "../sync/context";
import { noteDamaged, requireSmallEnough } from "./attachments";

/** A deleted note, with what it takes to bring it back: its text, its place, or neither if the device has it. */
export interface Remains extends NoteRecord {
  readonly text?: Bytes;
  readonly place?: Stored;
}

/** Answers questions about the past. It reads the log, so no sync may run meanwhile. */
export class History {
  private chronicle: Chronicle | null = null;

  constructor(
    private readonly store: NoteStore,
    private readonly directory: Directory,
    private readonly newReader: () => EntryReader,
    private readonly author: Author,
    private readonly reporter: Reporter,
  ) {}

  async revisions(id: NoteId): Promise<Revision[]> {
    const events = await this.eventsOf(id);
    const names = await this.directory.names();
    const revisions = events.flatMap(({ revision, version, writer, time }, place): Revision[] => {
      const old = events[place - 1]?.version;
      const shown = version ?? old;
      if (!shown) return [];
      const previousPath = old && old.path !== shown.path ? old.path : null;
      const kind = !old ? "added" : !version ? "deleted" : previousPath === null ? "edited" : "renamed";
      const deviceName = names.get(writer) ?? "";
      return [{ revision, kind, path: shown.path, previousPath, size: shown.content.size, deviceName, time }];
    });
    return revisions.reverse();
  }

  async read(id: NoteId, revision: number): Promise<Bytes> {
    const events = (await this.eventsOf(id)).filter((event) => event.revision <= revision && event.version);
    if (events.length === 0) throw new VaultError("not_found", `History has no such note in revision ${revision}.`);
    const bytes = await unlessMalformed(() => this.lastContent(events));
    if (!bytes) throw noteDamaged();
    return bytes.slice();
  }

  /** The latest first. A conflict copy that was sent was deleted to settle it, and is left out. */
  async trash(): Promise<DeletedNote[]> {
    const graves = new Map<NoteId, DeletedNote>();
    const add = ({ id, version }: NoteRecord, deviceName: string, time: number): void => {
      graves.set(id, { id, path: version.path, size: version.content.size, deviceName, time });
    };
    const names = await this.directory.names();
    for (const [id, events] of await this.eventsIfReachable()) {
      const version = events.at(-2)?.version;
      const last = events.at(-1);
      const isListed = version && version.kind !== "folder" && !version.conflictOf;
      if (last && !last.version && isListed) add({ id, version }, names.get(last.writer) ?? "", last.time);
    }
    const { notebook } = this.store;
    for (const { id, base, version } of notebook.unsentEdits()) {
      const isListed = base && base.kind !== "folder" && !base.conflictOf;
      if (!version && isListed) add({ id, version: base }, this.author.deviceName, this.author.now());
    }
    for (const item of notebook.wastebasket) add(item, this.author.deviceName, item.time);
    return [...graves.values()].filter(({ id }) => !notebook.record(id)).sort((left, right) => right.time - left.time);
  }

  /** Null unless bringing the note back needs nothing but this device's notebook. */
  remainsAtHand(id: NoteId): Remains | null {
    const { notebook } = this.store;
    const sent = notebook.ledger.notes.get(id);
    return (
      notebook.record(id) ??
      notebook.wastebasket.find((item) => item.id === id) ??
      (sent ? { id, version: sent.version } : null)
    );
  }

  async remains(id: NoteId): Promise<Remains> {
    const events = (await this.eventsOf(id)).filter((event) => event.version);
    const last = events.at(-1);
    if (!last?.version) throw new VaultError("not_found", "History has no such note. A prune may have taken it.");
    const record = { id, version: last.version };
    return isAttachment(last.stored)
      ? { ...record, place: last.stored }
      : { ...record, text: await this.read(id, last.revision) };
  }

  /** Goes back through the differences to a text that is whole or at hand. Null if they lead to none. */
  private async lastContent(events: readonly Event[]): Promise<Bytes | null> {
    const reader = this.newReader();
    const patches: { difference: Difference; sequence: number }[] = [];
    let text: Bytes | undefined;
    for (const { stored, sequence } of [...events].reverse()) {
      const wanted = patches.at(-1)?.difference.base;
      if (wanted && !sameContent(wanted, stored.content)) return null;
      requireSmallEnough(stored.content.size);
      const difference = differenceOf(stored);
      text = this.store.text(stored.content) ?? (await this.store.attachments.get(stored.content));
      if (!text && !difference) text = await (await reader.statementAt(sequence)).contents.whole(stored);
      if (text || !difference) break;
      patches.push({ difference, sequence });
    }
    if (!text) return null;
    for (const { difference, sequence } of patches.reverse()) {
      text = await (await reader.statementAt(sequence)).contents.result(difference, text);
    }
    return text;
  }

  private async eventsOf(id: NoteId): Promise<readonly Event[]> {
    return (await this.events()).get(this.store.notebook.record(id)?.id ?? id) ?? [];
  }

  private async eventsIfReachable(): Promise<Chronicle["events"]> {
    try {
      return await this.events();
    } catch (error) {
      if (!hasCode(error, "unreachable")) throw error;
      this.reporter.notice("warning", "Older deletions are on the relay, which cannot be reached now.");
      return new Map();
    }
  }

  private async events(): Promise<Chronicle["events"]> {
    const { coverage } = this.store.notebook.ledger;
    let chronicle = this.chronicle;
    if (!chronicle || chronicle.hasHole || chronicle.prune?.sequence !== coverage.prune?.sequence) {
      chronicle = new Chronicle(coverage.prune);
    }
    this.chronicle = chronicle;
    await chronicle.readOn(this.newReader(), coverage);
    if (chronicle.hasHole)
      this.reporter.notice("warning", "The relay did not give all of the history, so some is left out.");
    return chronicle.events;
  }
}
