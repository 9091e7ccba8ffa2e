import { type Bytes, VaultError } from "../core/api";
import type { Loader } from "../wasm/module";

async function download(name: string): Promise<Bytes> {
  const response = await fetch(name, { signal: AbortSignal.timeout(120_000) }).catch(() => null);
  if (!response?.ok) throw new VaultError("unreachable", `A part of the app, ${name}, did not load. Try again online.`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Fetches the modules at once, since the worker of a first visit may outlive the connection and has no cache. */
export function moduleLoader(): Loader {
  const early = new Map<string, Promise<Bytes | null>>();
  for (const name of ["zstd.wasm", "argon2.wasm", "merge.wasm"]) {
    early.set(
      name,
      download(name).catch(() => null),
    );
  }
  return async (name) => (await early.get(name)) ?? download(name);
}
