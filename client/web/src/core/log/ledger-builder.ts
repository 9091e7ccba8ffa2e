import type { Bytes, NoteId } from "../api";
import { LIMITS } from "../format/limits";
import { type Change, NOTHING_STORED } from "../format/manifest";
import {
  asAttachment,
  type Difference,
  differenceOf,
  isAttachment,
  type Stored,
  sameBlobPlace,
} from "../format/places";
import { type Content, isText, sameContent, sameVersion, type Version } from "../format/version";
import { NoteTree } from "../notes/note-tree";
import type { Hex } from "../support/bytes";
import { stateDamaged, unlessMalformed } from "../support/errors";
import type { Statement } from "./entry-reader";
import { type Ledger, type LogNote, soundContent } from "./ledger";
import { type Finding, TextChecker } from "./text-checker";

export type Findings = ReadonlyMap<Stored, Finding>;

/** Superseded texts are dropped whenever this much more has come. */
const SWEEP_BYTES: number = 64 << 20;

/** The notes while entries are applied to them, with the texts that have come. */
export class LedgerBuilder {
  readonly notes: Map<NoteId, LogNote>;
  readonly texts: Map<Hex, Bytes> = new Map();
  private tree: NoteTree;
  private bytesSinceSweep: number = 0;

  /**
   * @param held The texts that the device has.
   * @param ownWrite The entry whose texts this device has just sent, and so need not fetch.
   */
  constructor(
    private readonly start: Ledger,
    private readonly held: (content: Content) => Bytes | undefined,
    private readonly ownWrite: number | null,
  ) {
    this.notes = new Map(start.notes);
    this.tree = NoteTree.of(start.versions());
  }

  clear(): void {
    this.notes.clear();
    this.tree = NoteTree.of([]);
  }

  /** Whether a checkpoint says just what is here. */
  agreesWith({ manifest: { changes } }: Statement): boolean {
    return (
      changes.length === this.notes.size && changes.every(({ id, version }) => sameVersion(version, this.tree.get(id)))
    );
  }

  check(statement: Statement, changes: readonly Change[] = statement.manifest.changes): Promise<Findings> {
    const { sequence, version } = statement.item.header;
    const earlier = (id: NoteId, stored: Stored): Bytes | "attachment" | undefined => {
      if (sequence === this.ownWrite) return this.text(stored.content);
      const note = this.notes.get(id) ?? this.start.notes.get(id);
      const known = note && soundContent(note);
      if (!known || !sameBlobPlace(known, stored)) return undefined;
      if (!isAttachment(known)) return this.text(stored.content);
      // In a log that is still of version 1, every attachment has been checked.
      return version === 1 && this.notes.has(id) ? "attachment" : undefined;
    };
    return new TextChecker(statement, earlier).check(changes);
  }

  /** Makes all of a change's changes or none. A checkpoint also deletes the notes that it does not list. */
  async apply(statement: Statement, findings: Findings): Promise<void> {
    const changes = [...statement.manifest.changes];
    if (statement.item.header.kind === "checkpoint") {
      const listed = new Set(changes.map((change) => change.id));
      for (const id of this.notes.keys()) if (!listed.has(id)) changes.push(deletion(id));
    }
    const next = new Map<NoteId, LogNote>();
    for (const { id, version, stored } of changes) {
      if (!version) continue;
      const difference = differenceOf(stored);
      const finding = difference ? await this.resultOf(difference, id, statement) : findings.get(stored);
      next.set(id, this.noteFor(id, version, stored, finding, statement.item.header.version));
    }
    this.tree.make(changes);
    for (const { id } of changes) {
      const note = next.get(id);
      if (note) this.notes.set(id, note);
      else this.notes.delete(id);
    }
    if (this.bytesSinceSweep > SWEEP_BYTES) this.sweep();
  }

  /** Takes from a checkpoint that agrees the texts that were damaged here, or had no place. */
  async mend(statement: Statement): Promise<void> {
    const lacking = statement.manifest.changes.filter(({ id }) => {
      const note = this.notes.get(id);
      return note?.damage || note?.pieces[0]?.container.type === "nowhere";
    });
    const findings = await this.check(statement, lacking);
    for (const { id, version, stored } of lacking) {
      const finding = findings.get(stored);
      if (version && finding)
        this.notes.set(id, this.noteFor(id, version, stored, finding, statement.item.header.version));
    }
  }

  private text(content: Content): Bytes | undefined {
    const text = this.texts.get(content.hash);
    return text?.length === content.size ? text : this.held(content);
  }

  private async resultOf(difference: Difference, id: NoteId, statement: Statement): Promise<Bytes | null> {
    const was = this.notes.get(id);
    const base = was && !was.damage ? soundContent(was) : null;
    const fits = base && !isAttachment(base) && sameContent(base.content, difference.base);
    if (!fits || (was?.differences ?? 0) >= LIMITS.differencesInARow) return null;
    const text = this.text(difference.base);
    if (!text) throw stateDamaged("it lacks the text of a note");
    return unlessMalformed(() => statement.contents.result(difference, text));
  }

  /** @param finding Undefined for what is empty, or an attachment. */
  private noteFor(id: NoteId, version: Version, stored: Stored, finding: Finding | undefined, format: number): LogNote {
    const { content, pieces } = stored;
    if (finding === undefined) return { version, pieces };
    if (finding === "attachment") return { version, pieces: asAttachment(stored).pieces };
    const was = this.notes.get(id);
    if (finding === null) {
      const lastGood = was ? soundContent(was) : null;
      const elsewhere = this.text(content);
      if (elsewhere) this.texts.set(content.hash, elsewhere);
      return { version, pieces: [], damage: { standIn: elsewhere ? { content, pieces: [] } : lastGood } };
    }
    this.texts.set(content.hash, finding);
    this.bytesSinceSweep += finding.length;
    if (differenceOf(stored)) return { version, pieces, differences: (was?.differences ?? 0) + 1 };
    return format === 1 && !isText(finding) ? { version, pieces, isBinary: true } : { version, pieces };
  }

  private sweep(): void {
    const live = new Set(Array.from(this.notes.values(), (note) => soundContent(note)?.content.hash));
    for (const hash of this.texts.keys()) if (!live.has(hash)) this.texts.delete(hash);
    this.bytesSinceSweep = 0;
  }
}

function deletion(id: NoteId): Change {
  return { id, version: null, stored: NOTHING_STORED, parents: [], drafts: [], rescuedFrom: null };
}
