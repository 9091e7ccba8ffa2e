import type { Bytes, NoteId } from "../api";
import { activeMember } from "../format/chain";
import type { Header, LogItem } from "../format/entry";
import type { Manifest } from "../format/manifest";
import { memberId } from "../keys/member-keys";
import type { Hex } from "../support/bytes";
import { FormatError, relayDamaged, Unavailable } from "../support/errors";
import type { EntryReader, Statement } from "./entry-reader";
import { type Coverage, Ledger, NO_COVERAGE } from "./ledger";
import type { LedgerBuilder } from "./ledger-builder";
import { PrivateDeletions } from "./private-deletions";
import { replayCost } from "./replay-cost";
import type { Landmark, VerifiedLog } from "./verified-log";

/** What one pass of the log came to. Nothing of it has been stored. */
export interface Outcome {
  readonly ledger: Ledger;
  readonly texts: ReadonlyMap<Hex, Bytes>;
  /** New changes that may hold some of this device's work: its own, and those that a repair brought over. */
  readonly echoes: readonly { readonly sequence: number; readonly manifest: Manifest; readonly isMine: boolean }[];
  readonly deletedWhilePrivate: PrivateDeletions;
  /** Notes whose entries by this device fitted only a false checkpoint, and which must go up again. */
  readonly disowned: ReadonlySet<NoteId>;
  /** The new entries by this device that a checkpoint stood in for. */
  readonly unseenOwn: readonly number[];
  readonly warnings: readonly string[];
}

/** A checkpoint contradicts notes that themselves came from a checkpoint. Only a replay can tell which is right. */
class Dispute extends Error {}

/** How many checkpoints are tried for one gap. It bounds the work that a member's bad ones can cause. */
const ATTEMPTS: number = 8;

/**
 * One pass of the verified log into the notes.
 *
 * It replays changes, and takes the state from a checkpoint only where it must or has nothing to compare with: on a
 * new device, up to a prune's cut, and over entries that the relay has lost.
 */
export class Replay {
  private coverage: Coverage;
  /** Entries up to this one have been reported, and allowed for. */
  private known: number;
  private isRebuilding: boolean = false;
  private readonly echoes: Outcome["echoes"][number][] = [];
  private readonly deletedWhilePrivate: PrivateDeletions = new PrivateDeletions();
  private readonly disowned: Set<NoteId> = new Set();
  private readonly unseenOwn: number[] = [];
  private readonly warnings: Set<string> = new Set();

  constructor(
    private readonly log: VerifiedLog,
    private readonly reader: EntryReader,
    private readonly builder: LedgerBuilder,
    private readonly start: Coverage,
    private readonly onProgress: (done: number, total: number) => void,
  ) {
    this.coverage = start;
    this.known = start.applied;
  }

  async run(): Promise<Outcome> {
    const { prune } = this.log.chain;
    const hasNewPrune = prune?.sequence !== this.coverage.prune?.sequence;
    this.update({ prune });
    const hasStarted = this.coverage.applied === 0 && (await this.startFromLatestCheckpoint());
    if (!hasStarted && hasNewPrune) await this.restart();
    try {
      await this.replay();
    } catch (error) {
      if (!(error instanceof Dispute)) throw error;
      await this.restart();
      await this.replay();
    }
    const { builder, echoes, deletedWhilePrivate, disowned, unseenOwn } = this;
    deletedWhilePrivate.settle(() => Array.from(builder.notes.values(), ({ version }) => version.path));
    const ledger = new Ledger(builder.notes, this.coverage);
    return {
      ledger,
      texts: builder.texts,
      echoes,
      deletedWhilePrivate,
      disowned,
      unseenOwn,
      warnings: [...this.warnings],
    };
  }

  private async replay(): Promise<void> {
    const end = this.log.chain.head.sequence;
    while (this.coverage.applied < end) {
      const first = this.coverage.applied + 1;
      for await (const item of this.reader.items(first, end, true)) {
        const { sequence } = item.header;
        await this.visit(item);
        this.update({ applied: Math.max(this.coverage.applied, sequence) });
        if (this.coverage.applied > sequence) break;
        if (sequence % 64 === 0) this.onProgress(sequence - first, end - first);
      }
    }
  }

  private async visit(item: LogItem): Promise<void> {
    try {
      if (item.header.kind === "change") await this.take(await this.reader.statement(item));
      if (item.header.kind === "checkpoint") await this.examine(item);
    } catch (error) {
      if (error instanceof FormatError) await this.reject(item.header, error.message);
      else if (!(error instanceof Unavailable && (await this.leap(item.header.sequence)))) throw error;
    }
  }

  private async take(statement: Statement): Promise<void> {
    const { manifest } = statement;
    const { sequence, writer } = statement.item.header;
    const isMine = writer === this.log.device.key;
    const findings = await this.builder.check(statement);
    const deleted = manifest.changes.flatMap(({ id, version }) => {
      const last = version ? undefined : this.builder.notes.get(id)?.version;
      return last ? [{ id, last }] : [];
    });
    try {
      await this.builder.apply(statement, findings);
    } catch (error) {
      const wasValid = sequence <= this.start.applied && !this.start.rejected.includes(sequence);
      if (error instanceof FormatError && isMine && wasValid)
        for (const { id } of manifest.changes) this.disowned.add(id);
      throw error;
    }
    this.update({ backlog: this.coverage.backlog + replayCost(manifest) });
    if (sequence <= this.known) return;
    for (const { id, last } of deleted) this.deletedWhilePrivate.add(id, last);
    if (isMine || manifest.abandoned.length > 0) this.echoes.push({ sequence, manifest, isMine });
  }

  /** Compares a checkpoint with the notes, which are as of the entry before it. */
  private async examine(item: LogItem): Promise<void> {
    const { sequence, writer } = item.header;
    const { prune, gaps } = this.coverage;
    if (sequence <= (prune?.sequence ?? 0) || gaps.some((gap) => gap.checkpoint === sequence)) return;
    try {
      const statement = await this.reader.statement(item);
      if (statement.revision !== sequence - 1) return;
      if (this.builder.agreesWith(statement)) {
        await this.builder.mend(statement);
        this.update({ backlog: replayCost(statement.manifest), owesCheckpoint: false });
        return;
      }
      await this.builder.check(statement);
      const subject = `The checkpoint in entry ${sequence}, from device ${await memberId(writer)},`;
      if (gaps.every((gap) => gap.checkpoint + 1 === prune?.sequence)) {
        this.update({ owesCheckpoint: true });
        this.warnings.add(
          `${subject} does not match the history before it, and was ignored. If you do not trust that device, revoke it.`,
        );
        return;
      }
      if (!this.isRebuilding) throw new Dispute();
      // With part of the history gone, the devices that lack it can agree only by following the latest word.
      await this.adopt(statement, true);
      this.warnings.add(
        `${subject} differs from this device's notes. The relay lacks the history that could tell which is right, ` +
          "so the checkpoint counts.",
      );
    } catch (error) {
      // A checkpoint that cannot be had would change nothing.
      if (!(error instanceof Unavailable)) throw error;
    }
  }

  /** A removed device's does not count, and nor does one with a damaged text, since only history has the last good one. */
  private startFromLatestCheckpoint(): Promise<boolean> {
    const checkpoints = this.log.landmarks("checkpoint", this.coverage.prune?.sequence ?? 0);
    return this.adoptFirst(this.byMembers(checkpoints).reverse(), false);
  }

  /** Empties the notes, and fills them again with the oldest state that the log still has. */
  private async restart(): Promise<void> {
    const { prune, applied } = this.coverage;
    this.known = Math.max(this.known, applied);
    this.isRebuilding = true;
    const former = Array.from(this.builder.notes, ([id, { version }]) => [id, version] as const);
    this.builder.clear();
    this.coverage = { ...NO_COVERAGE, prune };
    if (!prune) return;
    try {
      const statement = await this.reader.checkpoint(prune.sequence - 1, prune.cut);
      await this.adopt(statement, true);
      const gone = this.known < prune.cut ? former.filter(([id]) => !this.builder.notes.has(id)) : [];
      await this.deletedWhilePrivate.addPruned(gone, statement.manifest);
    } catch (error) {
      if (error instanceof FormatError)
        throw relayDamaged(`the checkpoint of its latest prune is invalid, as ${error.message}`);
      if (!(error instanceof Unavailable && (await this.leap(prune.sequence)))) throw error;
    }
  }

  /** Goes on from the first checkpoint after an entry that the relay cannot give. False if there is none. */
  private async leap(hole: number): Promise<boolean> {
    const later: Landmark[] = [];
    for (const checkpoint of this.log.landmarks("checkpoint", hole)) {
      // A prune may have taken the blobs of those before it.
      const { header } = await this.log.entries.item(checkpoint.sequence);
      if (header.blobs.every((blob) => this.log.hasBlob(blob))) later.push(checkpoint);
    }
    const trusted = this.byMembers(later);
    for (const candidates of [trusted, [...trusted].reverse(), later]) {
      if (!(await this.adoptFirst(candidates, true))) continue;
      this.warnings.add(
        `The relay lacks part of revisions ${hole} to ${this.coverage.applied}, so this device went on from a ` +
          "checkpoint. To bring that history back, repair on a Linux device that has it.",
      );
      return true;
    }
    return false;
  }

  private byMembers(checkpoints: readonly Landmark[]): Landmark[] {
    return checkpoints.filter(({ writer }) => activeMember(this.log.chain, writer));
  }

  private async adoptFirst(checkpoints: readonly Landmark[], allowsDamage: boolean): Promise<boolean> {
    for (const { sequence } of checkpoints.slice(0, ATTEMPTS)) {
      try {
        if (await this.adopt(await this.reader.checkpoint(sequence, sequence - 1), allowsDamage)) return true;
      } catch (error) {
        if (!(error instanceof FormatError || error instanceof Unavailable)) throw error;
      }
    }
    return false;
  }

  private async adopt(statement: Statement, allowsDamage: boolean): Promise<boolean> {
    const findings = await this.builder.check(statement);
    if (!allowsDamage && [...findings.values()].includes(null)) return false;
    await this.builder.apply(statement, findings);
    const end = Math.max(statement.revision, this.coverage.applied + 1);
    const gaps = [...this.coverage.gaps, { end, checkpoint: statement.item.header.sequence }];
    this.update({ applied: end, gaps, backlog: replayCost(statement.manifest) });
    for (let sequence = this.known + 1; this.known > 0 && sequence <= end; sequence++) {
      const { header } = await this.log.entries.item(sequence);
      if (header.kind === "change" && header.writer === this.log.device.key) this.unseenOwn.push(sequence);
    }
    return true;
  }

  private async reject({ sequence, writer }: Header, reason: string): Promise<void> {
    this.update({ rejected: [...this.coverage.rejected, sequence] });
    if (this.start.rejected.includes(sequence)) return;
    this.warnings.add(
      `Entry ${sequence}, from device ${await memberId(writer)}, is invalid and was ignored: ${reason}. ` +
        "If you do not trust that device, revoke it.",
    );
  }

  private update(changes: Partial<Coverage>): void {
    this.coverage = { ...this.coverage, ...changes };
  }
}
