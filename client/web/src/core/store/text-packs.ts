import type { Bytes, Storage } from "../api";
import { decode, Writer } from "../support/binary";
import type { Hex } from "../support/bytes";
import { batches } from "../support/tasks";
import { type Changes, requireRecord } from "./records";

type Pack = ReadonlyMap<Hex, Bytes>;

const PACK_SIZE: number = 4 << 20;
const SMALL_PACK_SIZE: number = 256 << 10;
const SMALL_PACK_LIMIT: number = 16;

/**
 * The texts that the device holds, by their hashes, in a few large records. All are in memory.
 *
 * A pack never changes. New texts go in a new one, so a save writes little more than its own text.
 */
export class TextPacks {
  static readonly none: TextPacks = new TextPacks(new Map());

  private constructor(private readonly packs: ReadonlyMap<number, Pack>) {}

  static async load(storage: Storage, numbers: readonly number[]): Promise<TextPacks> {
    const read = async (number: number): Promise<[number, Pack]> => [
      number,
      decodePack(await requireRecord(storage, keyOf(number))),
    ];
    return new TextPacks(new Map(await Promise.all(numbers.map(read))));
  }

  get numbers(): number[] {
    return [...this.packs.keys()];
  }

  get(hash: Hex): Bytes | undefined {
    for (const pack of this.packs.values()) {
      const text = pack.get(hash);
      if (text) return text;
    }
    return undefined;
  }

  /**
   * The packs once `changes` are committed. They have every live text that is here or in `added`.
   *
   * @param isThorough Leaves no other text. Otherwise a pack is written anew only once half of it is dead.
   */
  next(live: ReadonlySet<Hex>, added: ReadonlyMap<Hex, Bytes>, isThorough: boolean, changes: Changes): TextPacks {
    const packs = new Map(this.packs);
    const loose = [...added].filter(([hash]) => live.has(hash) && !this.get(hash));
    const measures = [...packs].map(([number, pack]) => ({ number, pack, ...measure(pack, live) }));
    const hasManySmall = measures.filter(({ size }) => size < SMALL_PACK_SIZE).length > SMALL_PACK_LIMIT;
    for (const { number, pack, size, dead } of measures) {
      if (dead <= (isThorough ? 0 : size / 2) && !(hasManySmall && size < SMALL_PACK_SIZE)) continue;
      for (const text of pack) if (live.has(text[0])) loose.push(text);
      packs.delete(number);
      changes.set(keyOf(number), null);
    }
    let number = Math.max(0, ...this.packs.keys());
    for (const texts of batches(loose, PACK_SIZE, ([, text]) => text.length)) {
      number++;
      packs.set(number, new Map(texts));
      changes.set(
        keyOf(number),
        new Writer().list(texts, (writer, [hash, text]) => writer.hex(hash).bytes(text)).result,
      );
    }
    return new TextPacks(packs);
  }
}

function measure(pack: Pack, live: ReadonlySet<Hex>): { size: number; dead: number } {
  let size = 0;
  let dead = 0;
  for (const [hash, text] of pack) {
    size += text.length;
    if (!live.has(hash)) dead += text.length;
  }
  return { size, dead };
}

function decodePack(bytes: Bytes): Pack {
  return new Map(decode(bytes, (reader) => reader.list((): [Hex, Bytes] => [reader.hash(), reader.bytes()])));
}

function keyOf(number: number): string {
  return `texts/${number}`;
}
