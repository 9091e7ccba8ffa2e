import type { Bytes } from "../core/api";
import { type Loader, Module } from "./module";

type Functions = Record<"merge" | "mergeCreated" | "unifiedDiff" | "replacements", (...values: number[]) => number>;

/** Puts `text` in place of the UTF-16 units from `start` up to `end`. */
export interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const decoder: TextDecoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** The Swift module `NotewrapMerge`. */
export class Merger {
  private readonly module: Module<Functions>;

  constructor(load: Loader) {
    this.module = new Module(load, "merge.wasm");
  }

  merge(base: Bytes, earlier: Bytes, later: Bytes, name: Bytes, isBaseInDoubt: boolean): Promise<Bytes | null> {
    return this.call("merge", [base, earlier, later, name], Number(isBaseInDoubt));
  }

  mergeCreated(earlier: Bytes, later: Bytes, name: Bytes): Promise<Bytes | null> {
    return this.call("mergeCreated", [earlier, later, name]);
  }

  /** The lines of a unified diff. Null unless both are text. */
  async unifiedDiff(old: Bytes, next: Bytes): Promise<string[] | null> {
    const lines = await this.call("unifiedDiff", [old, next]);
    if (lines === null) return null;
    return lines.length === 0 ? [] : decoder.decode(lines).split("\n");
  }

  /** The small changes that turn one text into another, in order, with their positions in the old one. */
  async replacements(oldText: string, nextText: string): Promise<Replacement[]> {
    const old = new TextEncoder().encode(oldText);
    const next = new TextEncoder().encode(nextText);
    const places = new Uint32Array((await this.call("replacements", [old, next]))?.buffer ?? new ArrayBuffer(0));
    const replacements: Replacement[] = [];
    let bytesPassed = 0;
    let end = 0;
    for (let index = 0; index < places.length; index += 4) {
      const [oldStart, oldEnd = 0, nextStart, nextEnd] = places.subarray(index, index + 4);
      const start = end + decoder.decode(old.subarray(bytesPassed, oldStart)).length;
      end = start + decoder.decode(old.subarray(oldStart, oldEnd)).length;
      bytesPassed = oldEnd;
      replacements.push({ start, end, text: decoder.decode(next.subarray(nextStart, nextEnd)) });
    }
    return replacements;
  }

  private call(name: keyof Functions, inputs: readonly Bytes[], ...flags: number[]): Promise<Bytes | null> {
    return this.module.call((functions, heap) =>
      heap.take(functions[name](...inputs.flatMap((input) => heap.put(input)), ...flags)),
    );
  }
}
