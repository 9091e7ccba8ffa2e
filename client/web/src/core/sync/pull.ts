import { readPruneBody } from "../format/keyring";
import type { BlobSource } from "../log/blob-source";
import type { EntryReader } from "../log/entry-reader";
import type { Ledger } from "../log/ledger";
import { LedgerBuilder } from "../log/ledger-builder";
import { type LogFetcher, Rollback } from "../log/log-fetcher";
import { Replay } from "../log/replay";
import { type Arrival, rebase } from "../notes/rebase";
import type { Author } from "../notes/reconciler";
import type { NoteStore } from "../store/note-store";
import { decode, Reader } from "../support/binary";
import { EMPTY } from "../support/bytes";
import { Unavailable } from "../support/errors";
import type { Reporter } from "./context";
import { refill } from "./refill";

/** Brings this device up to date with the relay. The notes are locked only while the outcome is merged and stored. */
export class Pull {
  constructor(
    private readonly fetcher: LogFetcher,
    private readonly store: NoteStore,
    private readonly newReader: () => EntryReader,
    private readonly author: Author,
    private readonly reporter: Reporter,
  ) {}

  async run(): Promise<void> {
    const { log } = this.fetcher;
    await this.fetchLog();
    while (true) {
      const prune = log.chain.prune?.sequence;
      try {
        return await this.apply();
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        // What was missing may have been pruned since the log was read.
        await this.fetcher.fetch(true);
        if (log.chain.prune?.sequence === prune) throw error;
      }
    }
  }

  /** Applies the verified entries, and merges the unsent changes onto them, all in one commit. */
  async apply(): Promise<void> {
    const { store } = this;
    const { log } = this.fetcher;
    const { ledger } = store.notebook;
    if (ledger.coverage.applied === log.chain.head.sequence) return;
    await log.learnKeys();
    const reader = this.newReader();
    await this.carryOutPrunes(reader.blobs);
    const arrival = await this.findArrival();
    const builder = new LedgerBuilder(ledger, (content) => store.text(content), arrival?.sequence ?? null);
    const onProgress = (done: number, total: number): void => this.reporter.progress("merging", done, total);
    const outcome = await new Replay(log, reader, builder, ledger.coverage, onProgress).run();
    const copies = await store.change("sync", (draft) => rebase(draft, outcome, arrival, this.author));

    for (const warning of [...outcome.warnings, ...damageWarnings(ledger, outcome.ledger)])
      this.reporter.notice("warning", warning);
    for (const { version } of copies) {
      this.reporter.notice("conflict", `Two changes could not be merged. This device's is in ${version.path}.`);
    }
  }

  /** A relay that is only behind is given what it lacks, if this device has all of that. */
  private async fetchLog(): Promise<void> {
    const withBodies = this.store.notebook.ledger.coverage.applied > 0;
    try {
      await this.fetcher.fetch(withBodies);
    } catch (error) {
      if (!(error instanceof Rollback && (await refill(this.fetcher, error.relayHead)))) throw error;
      await this.fetcher.fetch(withBodies);
      const loss = `The relay had lost the entries after ${error.relayHead}, as after a restore from a backup.`;
      this.reporter.notice("warning", `${loss} This device has sent them again.`);
    }
  }

  /** A write in flight can only have become the entry after the applied ones. */
  private async findArrival(): Promise<Arrival | null> {
    const { log } = this.fetcher;
    const { inFlight, ledger } = this.store.notebook;
    const { header } = await log.entries.item(ledger.coverage.applied + 1);
    const isOwn = header.kind === "change" && header.writer === log.device.key;
    const write = isOwn ? inFlight.find(({ writeId }) => writeId === header.writeId) : undefined;
    return write ? { sequence: header.sequence, write } : null;
  }

  private async carryOutPrunes(blobs: BlobSource): Promise<void> {
    const { log } = this.fetcher;
    for (const { sequence } of log.newPrunes) {
      const { cut, keepLists } = decode((await log.entries.item(sequence)).body ?? EMPTY, readPruneBody);
      const kept = new Set(keepLists);
      for (const list of keepLists) {
        const reader = new Reader(await blobs.require(list));
        while (reader.remaining >= 32) kept.add(reader.hash());
      }
      await log.carryOutPrune(sequence, cut, kept);
    }
  }
}

function damageWarnings(old: Ledger, ledger: Ledger): string[] {
  const warnings: string[] = [];
  for (const [id, { version, damage }] of ledger.notes) {
    const was = old.notes.get(id);
    if (!damage || (was?.damage && was.version.content.hash === version.content.hash)) continue;
    const remedy = damage.standIn ? "The last good one is shown, and saving it mends the note." : "Write or delete it.";
    warnings.push(`The latest version of ${version.path} is damaged: its writer stored wrong bytes. ${remedy}`);
  }
  return warnings;
}
