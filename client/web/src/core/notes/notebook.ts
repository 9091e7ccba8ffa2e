import type { Bytes, NoteId } from "../api";
import { compare } from "../format/path";
import type { Stored } from "../format/places";
import { type Content, contentOf, isText, sameContent, sameVersion, type Version } from "../format/version";
import type { Ledger } from "../log/ledger";
import type { Hex } from "../support/bytes";
import { type Ancestry, addAncestry, contentsOf, type Edit, NO_ANCESTRY } from "./edit";
import { type NoteRecord, NoteTree } from "./note-tree";

/** An entry that was sent, and may or may not have arrived. A prune may take its body before this device finds out. */
export interface Write {
  readonly writeId: Hex;
  readonly edits: readonly Edit[];
}

/** A note that was deleted before its last content was sent, so that history cannot bring it back. */
export interface Discarded extends NoteRecord {
  readonly time: number;
}

/** All that is on top of the ledger, as it is stored. */
export interface Local {
  readonly edits: readonly Edit[];
  readonly aliases: readonly (readonly [NoteId, NoteId])[];
  readonly inFlight: readonly Write[];
  readonly wastebasket: readonly Discarded[];
  readonly places: readonly Stored[];
}

interface Unsent {
  /** The log's version. */
  readonly base: Version | null;
  readonly ancestry: Ancestry;
}

type TextSource = (content: Content) => Bytes | undefined;

const NOTHING_LOCAL: Local = { edits: [], aliases: [], inFlight: [], wastebasket: [], places: [] };
const ALIAS_LIMIT: number = 1000;
const WASTEBASKET_MILLISECONDS: number = 30 * 86_400_000;
const WASTEBASKET_BYTES: number = 256 << 20;
const WASTEBASKET_NOTES: number = 1000;

/** The notes as this device has them: the ledger with the unsent changes on top. Only a draft may be changed. */
export class Notebook {
  inFlight: readonly Write[] = [];
  /** The oldest first. */
  wastebasket: readonly Discarded[] = [];
  outbox: Map<NoteId, Unsent> = new Map();
  /** Where a note went when it turned out to be the same as another. */
  aliases: Map<NoteId, NoteId> = new Map();
  /** Where the attachments of unsent changes are, for when the ledger no longer says. */
  places: Map<Hex, Stored> = new Map();
  readonly addedTexts: Map<Hex, Bytes> = new Map();
  readonly addedAttachments: Map<Hex, Bytes> = new Map();

  private constructor(
    public ledger: Ledger,
    public tree: NoteTree,
    private readonly heldText: TextSource,
  ) {}

  static of(ledger: Ledger, local: Local = NOTHING_LOCAL): Notebook {
    const notebook = new Notebook(ledger, NoteTree.of(ledger.versions()), () => undefined);
    notebook.tree.make(local.edits);
    notebook.outbox = new Map(local.edits.map(({ id, base, ancestry }) => [id, { base, ancestry }]));
    notebook.aliases = new Map(local.aliases);
    notebook.places = new Map(local.places.map((stored) => [stored.content.hash, stored]));
    notebook.inFlight = local.inFlight;
    notebook.wastebasket = local.wastebasket;
    return notebook;
  }

  draft(heldText: TextSource): Notebook {
    const draft = new Notebook(this.ledger, this.tree.copy(), heldText);
    draft.outbox = new Map(this.outbox);
    draft.aliases = new Map(this.aliases);
    draft.places = new Map(this.places);
    draft.inFlight = this.inFlight;
    draft.wastebasket = this.wastebasket;
    return draft;
  }

  /** @param wanted The hashes whose places are worth keeping. */
  local(wanted: ReadonlySet<Hex>): Local {
    const { inFlight, wastebasket } = this;
    const places = [...this.places.values()].filter((stored) => wanted.has(stored.content.hash));
    return { edits: this.unsentEdits(), aliases: [...this.aliases].slice(-ALIAS_LIMIT), inFlight, wastebasket, places };
  }

  /** The note, or the one that it has become. */
  record(id: NoteId): NoteRecord | null {
    for (const candidate of [id, this.aliases.get(id) ?? id]) {
      const version = this.tree.get(candidate);
      if (version) return { id: candidate, version };
    }
    return null;
  }

  /** The conflict copies, in the order of their paths, each with its note if that exists. */
  conflicts(): { copy: NoteRecord; note: NoteRecord | null }[] {
    const found: { copy: NoteRecord; note: NoteRecord | null }[] = [];
    for (const [id, version] of this.tree.versions) {
      const { conflictOf } = version;
      if (conflictOf) found.push({ copy: { id, version }, note: conflictOf === id ? null : this.record(conflictOf) });
    }
    return found.sort((left, right) => compare(left.copy.version.path, right.copy.version.path));
  }

  /** In the order of their paths. */
  unsentEdits(): Edit[] {
    const pathOf = (edit: Edit): string => (edit.version ?? edit.base)?.path ?? "";
    const edits = Array.from(this.outbox, ([id, unsent]) => ({ id, version: this.tree.get(id), ...unsent }));
    return edits.sort((left, right) => compare(pathOf(left), pathOf(right)) || compare(left.id, right.id));
  }

  /** Whether the note has a content that the log does not have for it. */
  hasUnsentContent({ id, version }: NoteRecord): boolean {
    const unsent = this.outbox.get(id);
    return unsent !== undefined && version.content.size > 0 && !sameContent(unsent.base?.content, version.content);
  }

  /** Of the contents that may be nowhere but on this device. */
  unsentHashes(): Set<Hex> {
    const edits = [...this.unsentEdits(), ...this.inFlight.flatMap((write) => write.edits)];
    const contents = [...edits.flatMap(contentsOf), ...this.wastebasket.map((item) => item.version.content)];
    return new Set(contents.map((content) => content.hash));
  }

  /** Records that a local change took the note from `old` to what the tree now has. */
  recordChange(id: NoteId, old: Version | null, additions: Ancestry): void {
    const known = this.outbox.get(id);
    const version = this.tree.get(id);
    const base = known ? known.base : old;
    let ancestry = known?.ancestry ?? NO_ANCESTRY;
    if (known && old && !sameContent(old.content, version?.content)) {
      ancestry = addAncestry(ancestry, { drafts: [old.content.hash] });
    }
    ancestry = addAncestry(ancestry, additions);
    if (sameVersion(base, version) && ancestry.parents.length === 0) this.outbox.delete(id);
    else this.outbox.set(id, { base, ancestry });
  }

  /** Records that the log now has a change that this device made, which may have been overtaken since. */
  recordSent(sent: Edit): void {
    const known = this.outbox.get(sent.id)?.ancestry ?? NO_ANCESTRY;
    const parents = known.parents.filter(
      (parent) => !sent.ancestry.parents.some((other) => sameContent(parent, other)),
    );
    if (sameVersion(sent.version, this.tree.get(sent.id)) && parents.length === 0) {
      this.outbox.delete(sent.id);
      return;
    }
    const drafts = known.drafts.filter((draft) => !sent.ancestry.drafts.includes(draft));
    const hasAbsorbed = known.hasAbsorbed && parents.length > 0;
    this.outbox.set(sent.id, { base: sent.version, ancestry: { parents, drafts, hasAbsorbed } });
  }

  /** Drops a note's unsent change. If another note has taken its old path, it is deleted instead. */
  revert(id: NoteId): void {
    const base = this.outbox.get(id)?.base;
    if (base === undefined) return;
    this.tree.remove(id);
    this.outbox.delete(id);
    if (base && this.tree.obstacle(base) === null) this.tree.insert(id, base);
    else if (base) this.outbox.set(id, { base, ancestry: NO_ANCESTRY });
  }

  /** Adds to the wastebasket. It loses the notes that are back, and its oldest down to the limits. */
  tidyWastebasket(time: number, added: readonly NoteRecord[] = []): void {
    const ids = new Set(added.map((note) => note.id));
    const items = [...this.wastebasket.filter(({ id }) => !ids.has(id)), ...added.map((note) => ({ ...note, time }))]
      .filter((item) => !this.tree.get(item.id) && time - item.time <= WASTEBASKET_MILLISECONDS)
      .slice(-WASTEBASKET_NOTES);
    let size = items.reduce((sum, item) => sum + item.version.content.size, 0);
    while (size > WASTEBASKET_BYTES) size -= items.shift()?.version.content.size ?? size;
    this.wastebasket = items;
  }

  /** Takes on a later ledger, with nothing on top. */
  reset(ledger: Ledger): void {
    this.ledger = ledger;
    this.tree = NoteTree.of(ledger.versions());
    this.outbox = new Map();
    this.inFlight = [];
  }

  text(content: Content): Bytes | undefined {
    const added = this.addedTexts.get(content.hash);
    return added?.length === content.size ? added : this.heldText(content);
  }

  /** The bytes are stored with the commit, if some note then has them. */
  async add(bytes: Bytes): Promise<Content> {
    const content = await contentOf(bytes);
    if (bytes.length > 0) (isText(bytes) ? this.addedTexts : this.addedAttachments).set(content.hash, bytes);
    return content;
  }

  forgetAdded(): void {
    this.addedTexts.clear();
    this.addedAttachments.clear();
  }
}
