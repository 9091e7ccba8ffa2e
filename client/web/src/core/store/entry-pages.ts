import type { Storage } from "../api";
import { type LogItem, readEntry, writeEntry } from "../format/entry";
import { decode, Writer } from "../support/binary";
import { stateDamaged } from "../support/errors";
import { type Changes, requireRecord } from "./records";

export const ENTRIES_IN_PAGE: number = 128;
const PAGES_IN_MEMORY: number = 64;

/** The verified entries, many to a record. They are read only when they are wanted. */
export class EntryPages {
  private readonly pages: Map<number, readonly LogItem[]> = new Map();
  private commits: number = 0;

  constructor(private readonly storage: Storage) {}

  async item(sequence: number): Promise<LogItem> {
    const item = (await this.page(pageOf(sequence)))[sequence % ENTRIES_IN_PAGE];
    if (!item) throw stateDamaged("its log has a gap");
    return item;
  }

  /** Stores entries, which follow the last or replace others, in one commit with `also`. One call runs at a time. */
  async put(items: readonly LogItem[], also: Changes = new Map()): Promise<void> {
    const touched = new Map<number, LogItem[]>();
    for (const item of items) {
      const { sequence } = item.header;
      const number = pageOf(sequence);
      const isFirstOfNewPage = sequence % ENTRIES_IN_PAGE === 0 && !touched.has(number) && !(await this.has(number));
      const page = touched.get(number) ?? (isFirstOfNewPage ? [] : [...(await this.page(number))]);
      page[sequence % ENTRIES_IN_PAGE] = item;
      touched.set(number, page);
    }
    const changes = new Map(also);
    for (const [number, page] of touched) changes.set(keyOf(number), new Writer().list(page, writeItem).result);
    await this.storage.commit(changes);
    this.commits++;
    for (const [number, page] of touched) this.remember(number, page);
  }

  private async has(number: number): Promise<boolean> {
    return this.pages.has(number) || (await this.storage.get(keyOf(number))) !== undefined;
  }

  private async page(number: number): Promise<readonly LogItem[]> {
    const known = this.pages.get(number);
    if (known) return known;
    const commits = this.commits;
    const page = decode(await requireRecord(this.storage, keyOf(number)), (reader) =>
      reader.list(() => ({ hash: reader.hash(), epoch: reader.number(), ...readEntry(reader) })),
    );
    if (commits === this.commits) this.remember(number, page);
    return page;
  }

  private remember(number: number, page: readonly LogItem[]): void {
    this.pages.delete(number);
    this.pages.set(number, page);
    for (const oldest of this.pages.keys()) if (this.pages.size > PAGES_IN_MEMORY) this.pages.delete(oldest);
  }
}

function pageOf(sequence: number): number {
  return Math.floor(sequence / ENTRIES_IN_PAGE);
}

function keyOf(page: number): string {
  return `entries/${page}`;
}

function writeItem(writer: Writer, item: LogItem): void {
  writeEntry(writer.hex(item.hash).number(item.epoch), item);
}
