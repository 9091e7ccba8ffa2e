import type { Bytes } from "../core/api";
import { type Loader, Module } from "./module";

interface Functions {
  unzstd(...values: number[]): number;
}

const DECODED: number = 0;
const BAD_DATA: number = 1;

export class Zstd {
  private readonly module: Module<Functions>;

  constructor(load: Loader) {
    this.module = new Module(load, "zstd.wasm");
  }

  decode(data: Bytes, size: number, prefix: Bytes = new Uint8Array()): Promise<Bytes | null> {
    return this.module.call((functions, heap) => {
      const output = heap.reserve(size);
      const outcome = functions.unzstd(...heap.put(data), ...heap.put(prefix), ...output);
      if (outcome === DECODED) return heap.get(output);
      if (outcome === BAD_DATA) return null;
      throw new RangeError("The browser has run out of memory.");
    });
  }
}
