import type { Bytes } from "../../../src/core/api";
import { signEntry } from "../../../src/core/format/entry";
import { type Change, encodeChangeBody, encodeManifest } from "../../../src/core/format/manifest";
import { LogFetcher } from "../../../src/core/log/log-fetcher";
import { VerifiedLog } from "../../../src/core/log/verified-log";
import { deviceKeys } from "../../../src/core/members/newcomer";
import { RelayClient } from "../../../src/core/relay/client";
import { Transport } from "../../../src/core/relay/transport";
import { loadIdentity } from "../../../src/core/store/identity";
import { Writer } from "../../../src/core/support/binary";
import { EMPTY, hex } from "../../../src/core/support/bytes";
import { type Browser, MemoryStorage, random } from "./browser";

/** A member that writes whatever it likes, with a copy of a browser's keys. */
export class Insider {
  private constructor(
    readonly log: VerifiedLog,
    readonly client: RelayClient,
  ) {}

  /** It has read the log to its head. */
  static async of(browser: Browser): Promise<Insider> {
    const storage = new MemoryStorage(new Map(browser.storage.records));
    const identity = await loadIdentity(storage);
    const log = await VerifiedLog.load(storage, await deviceKeys(identity), browser.platform);
    const client = new RelayClient(new Transport(identity.url, fetch, undefined), identity.account, log.device.signing);
    await new LogFetcher(log, client).fetch(true);
    await log.learnKeys();
    return new Insider(log, client);
  }

  get next(): number {
    return this.log.chain.head.sequence + 1;
  }

  async append(kind: "change" | "checkpoint", changes: readonly Change[], data: Bytes = EMPTY): Promise<void> {
    const { log } = this;
    const writer = kind === "checkpoint" ? new Writer().number(log.chain.head.sequence) : new Writer();
    const manifestTail = encodeManifest({ changes, abandoned: [] });
    writer.fixed(encodeChangeBody({ time: 0, data, manifestBlobs: [], manifestTail }));
    const writeId = hex(random(16));
    const body = await log.sealer().seal(kind, writeId, writer.result);
    const entry = await signEntry({ kind, writeId, body, blobs: [] }, log.chain, log.device.signing);
    await this.client.append(entry);
    await log.accept([entry]);
  }
}
