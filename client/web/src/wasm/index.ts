import type { Wasm } from "../core/api";
import { argon2id } from "./argon2";
import { Merger } from "./merge";
import type { Loader } from "./module";
import { Zstd } from "./zstd";

/** What the core needs, and the comparisons that the interface shows. */
export type Modules = Wasm & Pick<Merger, "unifiedDiff" | "replacements">;

export function createWasm(load: Loader): Modules {
  const merger = new Merger(load);
  const zstd = new Zstd(load);
  return {
    merge: merger.merge.bind(merger),
    mergeCreated: merger.mergeCreated.bind(merger),
    unifiedDiff: merger.unifiedDiff.bind(merger),
    replacements: merger.replacements.bind(merger),
    argon2id: (password, salt, costs) => argon2id(load, password, salt, costs),
    unzstd: zstd.decode.bind(zstd),
  };
}
