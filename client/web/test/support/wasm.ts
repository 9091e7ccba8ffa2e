import { readFileSync } from "node:fs";
import { createWasm, type Modules } from "../../src/wasm";

/** The modules that `make web-wasm` has built. */
export const wasm: Modules = createWasm(async (name) => new Uint8Array(readFileSync(`.build/web-work/wasm/${name}`)));
