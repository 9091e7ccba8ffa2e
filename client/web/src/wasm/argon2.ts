import type { Argon2Costs, Bytes } from "../core/api";
import { type Loader, Module } from "./module";

interface Functions {
  argon2id(...values: number[]): number;
}

/** Each call has an instance of its own, so that no password stays in memory that is used again. */
export function argon2id(load: Loader, password: Bytes, salt: Bytes, costs: Argon2Costs): Promise<Bytes> {
  return new Module<Functions>(load, "argon2.wasm").call((functions, heap) => {
    const key = heap.reserve(32);
    const inputs = [...heap.put(password), ...heap.put(salt)];
    const status = functions.argon2id(...inputs, ...key, costs.memoryKiB, costs.passes, costs.lanes);
    if (status !== 0) throw new RangeError(`Argon2 failed with code ${status}. The browser may lack the memory.`);
    return heap.get(key);
  });
}
