import type { Wasm } from "../api";
import type { LogItem } from "../format/entry";
import { LIMITS } from "../format/limits";
import { type ChangeBody, citedBy, type Manifest, readChangeBody, readManifest } from "../format/manifest";
import { checkBlob, checkManifest, type Setting } from "../format/manifest-rules";
import { type BlobReference, blobsOf, isAttachment } from "../format/places";
import { decode } from "../support/binary";
import { concat } from "../support/bytes";
import { demand, Unavailable, unlessMalformed } from "../support/errors";
import type { BlobSource } from "./blob-source";
import { ContentReader } from "./content-reader";
import type { LogFetcher } from "./log-fetcher";

/** What a change or a checkpoint says, once its manifest has been found valid. */
export interface Statement {
  readonly item: LogItem;
  readonly manifest: Manifest;
  readonly time: number;
  /** The revision that it leads to, or restates. */
  readonly revision: number;
  readonly contents: ContentReader;
}

type Body = ChangeBody & { readonly revision: number };

const ENTRIES_AT_ONCE: number = 128;

/** Opens changes and checkpoints. `FormatError` blames the writer, and `Unavailable` the relay. */
export class EntryReader {
  /** The bodies of the entries that `items` is going through. */
  private readonly opened: Map<LogItem, Body> = new Map();

  constructor(
    private readonly fetcher: LogFetcher,
    readonly blobs: BlobSource,
    private readonly wasm: Wasm,
  ) {}

  /**
   * The verified entries from `first` to `last`. It opens many together, which is much faster.
   *
   * @param withTexts Fetches the texts of many together too.
   */
  async *items(first: number, last: number, withTexts: boolean): AsyncGenerator<LogItem> {
    for (let start = first; start <= last; start += ENTRIES_AT_ONCE) {
      const items = await this.fetcher.withBodies(start, Math.min(last, start + ENTRIES_AT_ONCE - 1));
      this.opened.clear();
      const changes = items.filter((item) => item.header.kind === "change" && item.body);
      await Promise.all(
        changes.map((item) => unlessMalformed(async () => this.opened.set(item, await this.body(item)))),
      );
      if (withTexts) await this.prefetchTexts(changes);
      yield* items;
    }
  }

  async statementAt(sequence: number): Promise<Statement> {
    const [item] = await this.fetcher.withBodies(sequence, sequence);
    demand(item !== undefined, "there is no such entry");
    return this.statement(item);
  }

  /** @param revision What it must restate. */
  async checkpoint(sequence: number, revision: number): Promise<Statement> {
    const { header } = await this.fetcher.log.entries.item(sequence);
    demand(header.kind === "checkpoint", `entry ${sequence} is no checkpoint`);
    const statement = await this.statementAt(sequence);
    demand(statement.revision === revision, "it is of another revision");
    return statement;
  }

  async statement(item: LogItem): Promise<Statement> {
    const body = this.opened.get(item) ?? (await this.body(item));
    const { version, sequence, kind } = item.header;
    const setting: Setting = {
      version,
      sequence,
      epoch: item.epoch,
      isCheckpoint: kind === "checkpoint",
      isInVault: (blob) => this.fetcher.log.hasBlob(blob, sequence),
    };
    const size = body.manifestBlobs.reduce((sum, blob) => sum + blob.size, 0);
    demand(size <= LIMITS.manifest, "its list of changes is over 128 MiB");
    for (const blob of body.manifestBlobs) checkBlob(blob, setting);
    const parts = await this.blobs.openManifest(body.manifestBlobs);
    const manifest = decode(concat([...parts, body.manifestTail]), readManifest);
    checkManifest(manifest, setting);
    const contents = new ContentReader(this.blobs, this.wasm, body.data);
    return { item, manifest, time: body.time, revision: body.revision, contents };
  }

  private async body({ header, body, epoch }: LogItem): Promise<Body> {
    if (!body) throw new Unavailable(`entry ${header.sequence} has no body`);
    const purpose = header.kind === "checkpoint" ? "checkpoint" : "change";
    const opened = await this.fetcher.log.sealer(epoch).open(purpose, header.writeId, body, LIMITS.openedBody);
    return decode(opened, (reader) => ({
      revision: purpose === "checkpoint" ? reader.number() : header.sequence,
      ...readChangeBody(reader),
    }));
  }

  /** Only for short manifests, and other devices' entries. A long one has enough blobs to be worth requests of its own. */
  private async prefetchTexts(changes: readonly LogItem[]): Promise<void> {
    const wanted = new Map<string, BlobReference>();
    for (const item of changes) {
      const { blobs, writer } = item.header;
      if (blobs.length === 0 || writer === this.fetcher.log.device.key) continue;
      if (this.opened.get(item)?.manifestBlobs.length !== 0) continue;
      const statement = await unlessMalformed(() => this.statement(item));
      const texts = statement?.manifest.changes.flatMap(citedBy).filter((stored) => !isAttachment(stored)) ?? [];
      for (const blob of texts.flatMap(blobsOf)) if (blobs.includes(blob.hash)) wanted.set(blob.hash, blob);
    }
    await this.blobs.prefetch(wanted.values());
  }
}
