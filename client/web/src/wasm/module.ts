import type { Bytes } from "../core/api";

/** Gives the bytes of a module's file, such as `merge.wasm`. */
export type Loader = (fileName: string) => Promise<Bytes>;

interface Exports {
  readonly memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(address: number): void;
}

/** An address and a size in a module's memory. */
export type Span = [address: number, size: number];

/** A module's memory for the length of one call. */
export class Heap {
  private readonly exports: Exports;
  private readonly addresses: number[] = [];

  constructor(exports: Exports) {
    this.exports = exports;
  }

  reserve(size: number): Span {
    const address = size < 2 ** 31 ? this.exports.malloc(Math.max(size, 1)) >>> 0 : 0;
    if (address === 0) throw new RangeError("The browser has run out of memory.");
    this.addresses.push(address);
    return [address, size];
  }

  put(bytes: Bytes): Span {
    const span = this.reserve(bytes.length);
    this.view(span).set(bytes);
    return span;
  }

  get(span: Span): Bytes {
    return this.view(span).slice();
  }

  /** Copies a result that starts with its size in four bytes, and frees it with the rest. */
  take(result: number): Bytes | null {
    const address = result >>> 0;
    if (address === 0) return null;
    this.addresses.push(address);
    return this.get([address + 4, new DataView(this.exports.memory.buffer).getUint32(address, true)]);
  }

  release(): void {
    for (const address of this.addresses) this.exports.free(address);
  }

  private view(span: Span): Bytes {
    return new Uint8Array(this.exports.memory.buffer, ...span);
  }
}

/** Memory never shrinks, so an instance that has grown beyond this many bytes is not used again. */
const KEPT_MEMORY: number = 32 << 20;

/** WASI's `EBADF`. */
const BAD_FILE: number = 8;

/** A WebAssembly module that is loaded at its first call. */
export class Module<Functions> {
  private readonly compile: () => Promise<WebAssembly.Module>;
  private compiled: Promise<WebAssembly.Module> | null = null;
  private idle: (Exports & Functions) | null = null;

  constructor(load: Loader, fileName: string) {
    this.compile = async () => WebAssembly.compile(await load(fileName));
  }

  /** An instance that has trapped is dropped, so one failure cannot spoil the next call. */
  async call<Result>(body: (functions: Functions, heap: Heap) => Result): Promise<Result> {
    const exports = this.idle ?? (await this.instantiate());
    this.idle = null;
    const heap = new Heap(exports);
    const result = body(exports, heap);
    heap.release();
    if (exports.memory.buffer.byteLength <= KEPT_MEMORY) this.idle = exports;
    return result;
  }

  private async instantiate(): Promise<Exports & Functions> {
    this.compiled ??= this.compile().catch((error: unknown) => {
      this.compiled = null;
      throw error;
    });
    // Swift seeds its hash tables with this.
    const random_get = (address: number, size: number): number => {
      crypto.getRandomValues(new Uint8Array(exports.memory.buffer, address >>> 0, size));
      return 0;
    };
    // The C library links these to print a failed assertion.
    const refuse = (): number => BAD_FILE;
    const system = { random_get, fd_close: refuse, fd_seek: refuse, fd_write: refuse };
    const instance = await WebAssembly.instantiate(await this.compiled, { wasi_snapshot_preview1: system });
    const exports = instance.exports as unknown as Exports & Functions;
    return exports;
  }
}
