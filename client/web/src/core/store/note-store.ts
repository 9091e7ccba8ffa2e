import type { Bytes, Storage } from "../api";
import type { Content } from "../format/version";
import { type Coverage, Ledger } from "../log/ledger";
import { type Local, Notebook } from "../notes/notebook";
import { ByteCache } from "../support/byte-cache";
import { EMPTY } from "../support/bytes";
import { hasCode } from "../support/errors";
import { Queue } from "../support/tasks";
import { AttachmentShelf, type ShelfIndex } from "./attachment-shelf";
import { loadLedgerNotes, saveLedgerNotes } from "./ledger-pages";
import { type Changes, json, requireJson } from "./records";
import { TextPacks } from "./text-packs";

export type Origin = "local" | "sync";

/** The record that every commit writes. */
interface Root {
  readonly coverage: Coverage;
  readonly local: Local;
  readonly packs: readonly number[];
  readonly attachments: ShelfIndex;
}

const ROOT_KEY: string = "notebook";
const FETCHED_ATTACHMENT_BYTES: number = 256 << 20;
const EDITORS_BASE_BYTES: number = 64 << 20;

/** Owns the notes and their contents. A change is made on a copy, which readers see only once it is durable. */
export class NoteStore {
  /** Called after each commit. */
  onCommit: (old: Notebook, origin: Origin) => void = () => undefined;
  private readonly queue: Queue = new Queue();
  /** Texts that editors have started from, which no note may have any more. */
  private readonly bases: ByteCache = new ByteCache(EDITORS_BASE_BYTES);

  private constructor(
    private readonly storage: Storage,
    private current: Notebook,
    private texts: TextPacks,
    private shelf: AttachmentShelf,
  ) {}

  static async create(storage: Storage): Promise<NoteStore> {
    const store = new NoteStore(storage, Notebook.of(Ledger.empty), TextPacks.none, new AttachmentShelf(storage));
    await store.commit(store.current, null, 0);
    return store;
  }

  static async load(storage: Storage): Promise<NoteStore> {
    const root = await requireJson<Root>(storage, ROOT_KEY);
    const [notes, texts] = await Promise.all([loadLedgerNotes(storage), TextPacks.load(storage, root.packs)]);
    const notebook = Notebook.of(new Ledger(notes, root.coverage), root.local);
    return new NoteStore(storage, notebook, texts, new AttachmentShelf(storage, root.attachments));
  }

  /** As of the last commit. It is not to be changed. */
  get notebook(): Notebook {
    return this.current;
  }

  get attachments(): AttachmentShelf {
    return this.shelf;
  }

  /** It is not to be changed. */
  text(content: Content): Bytes | undefined {
    const text = content.size === 0 ? EMPTY : (this.texts.get(content.hash) ?? this.bases.get(content.hash));
    return text?.length === content.size ? text : undefined;
  }

  /** Keeps a text for a merge with what an editor makes of it. */
  keepAsBase(content: Content, draft?: Notebook): void {
    const text = (draft ?? this).text(content);
    if (text) this.bases.set(content.hash, text);
  }

  /** Makes all of the work's changes, or none. */
  change<Value>(origin: Origin, work: (draft: Notebook) => Promise<Value> | Value): Promise<Value> {
    return this.queue.run(async () => {
      const old = this.current;
      const draft = old.draft((content) => this.text(content));
      const value = await work(draft);
      try {
        await this.commit(draft, old, FETCHED_ATTACHMENT_BYTES);
      } catch (error) {
        if (!hasCode(error, "storage_full")) throw error;
        // Attachments that the relay has make way.
        await this.commit(
          old.draft(() => undefined),
          old,
          0,
        );
        await this.commit(draft, old, 0);
      }
      this.onCommit(old, origin);
      return value;
    });
  }

  /** Resolves once the changes that have been asked for are made, or have failed. */
  settled(): Promise<void> {
    return this.queue.run(async () => undefined);
  }

  private async commit(draft: Notebook, old: Notebook | null, room: number): Promise<void> {
    const changes: Changes = new Map();
    const pinned = draft.unsentHashes();
    const live = new Set([...pinned, ...draft.ledger.hashes]);
    const isAfterPrune = draft.ledger.coverage.prune?.sequence !== old?.ledger.coverage.prune?.sequence;
    const added = new Map(draft.addedTexts);
    // A note may have gone back to a text that only an editor's base has kept.
    for (const [hash, text] of this.bases) if (text.length > 0 && live.has(hash)) added.set(hash, text);
    const texts = this.texts.next(live, added, isAfterPrune, changes);
    const shelf = this.shelf.next(draft.addedAttachments, { pinned, live, room }, changes);
    saveLedgerNotes(old?.ledger.notes ?? null, draft.ledger.notes, changes);
    const root: Root = {
      coverage: draft.ledger.coverage,
      local: draft.local(pinned),
      packs: texts.numbers,
      attachments: shelf.index,
    };
    await this.storage.commit(changes.set(ROOT_KEY, json(root)));
    draft.forgetAdded();
    this.current = draft;
    this.texts = texts;
    this.shelf = shelf;
  }
}
