import type { NoteId } from "../api";
import { isSealed, type LogItem } from "../format/entry";
import { type Change, NOTHING_STORED } from "../format/manifest";
import type { Stored } from "../format/places";
import { sameVersion, type Version } from "../format/version";
import { NoteTree } from "../notes/note-tree";
import type { Hex } from "../support/bytes";
import { FormatError, Unavailable } from "../support/errors";
import type { EntryReader, Statement } from "./entry-reader";
import type { Coverage } from "./ledger";

/** What an entry did to one note. */
export interface Event {
  readonly revision: number;
  /** The entry that says where the content is. For a checkpoint it is later than the revision. */
  readonly sequence: number;
  /** Null for a deletion. */
  readonly version: Version | null;
  readonly stored: Stored;
  readonly writer: Hex;
  readonly time: number;
}

/** Each note's past since the latest prune, from the manifests alone. It is kept in memory, and read on when asked. */
export class Chronicle {
  /** The oldest first. */
  readonly events: Map<NoteId, Event[]> = new Map();
  /** The relay could not give some entry, so there is a hole in the past. */
  hasHole: boolean = false;
  private readonly tree: NoteTree = NoteTree.of([]);
  private through: number = 0;
  /** Since the last hole, no checkpoint has said what the notes are. */
  private isAdrift: boolean = false;

  constructor(readonly prune: Coverage["prune"]) {}

  async readOn(reader: EntryReader, coverage: Coverage): Promise<void> {
    const { prune } = this;
    if (prune && this.through === 0) {
      await this.take(() => reader.checkpoint(prune.sequence - 1, prune.cut));
      this.through = prune.cut;
    }
    for await (const item of reader.items(this.through + 1, coverage.applied, false)) {
      if (this.tells(item, coverage)) await this.take(() => reader.statement(item));
      this.through = item.header.sequence;
    }
  }

  private tells({ header }: LogItem, coverage: Coverage): boolean {
    if (!isSealed(header) || coverage.rejected.includes(header.sequence)) return false;
    return header.kind === "change" || (this.isAdrift && header.sequence > (this.prune?.sequence ?? 0));
  }

  private async take(open: () => Promise<Statement>): Promise<void> {
    try {
      this.record(await open());
    } catch (error) {
      if (error instanceof FormatError) return;
      if (!(error instanceof Unavailable)) throw error;
      this.hasHole = true;
      this.isAdrift = true;
    }
  }

  private record({ item: { header }, manifest, time, revision }: Statement): void {
    let changes: readonly Pick<Change, "id" | "version" | "stored">[] = manifest.changes;
    if (header.kind === "checkpoint") {
      const listed = new Set(changes.map((change) => change.id));
      const gone = [...this.tree.versions.keys()].filter((id) => !listed.has(id));
      changes = [...changes, ...gone.map((id) => ({ id, version: null, stored: NOTHING_STORED }))];
    }
    const news = changes.filter(({ id, version }) => !sameVersion(version, this.tree.get(id)));
    this.tree.make(news);
    if (header.kind === "checkpoint") this.isAdrift = false;
    for (const { id, version, stored } of news) {
      const event = { revision, sequence: header.sequence, version, stored, writer: header.writer, time };
      if (this.events.get(id)?.push(event) === undefined) this.events.set(id, [event]);
    }
  }
}
