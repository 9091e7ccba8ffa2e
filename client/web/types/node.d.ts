// The parts of Node that the tests use. Debian packages Node's own types only inside an older Node.

declare const process: {
  readonly env: Record<string, string | undefined>;
  readonly argv: string[];
  exitCode: number | undefined;
  kill(pid: number, signal: string): void;
};

declare module "node:test" {
  export interface TestContext {
    after(action: () => unknown): void;
    skip(reason?: string): void;
    diagnostic(message: string): void;
    test(name: string, body: Body): Promise<void>;
  }
  interface Options {
    readonly skip?: boolean | string;
    readonly timeout?: number;
  }
  type Body = (context: TestContext) => unknown;
  export function test(name: string, body: Body): Promise<void>;
  export function test(name: string, options: Options, body: Body): Promise<void>;
  export function before(action: () => unknown): void;
  export function after(action: () => unknown): void;
}

declare module "node:assert/strict" {
  type Expected = RegExp | object | ((error: unknown) => boolean);
  interface Assert {
    ok(value: unknown, message?: string): asserts value;
    equal(actual: unknown, expected: unknown, message?: string): void;
    notEqual(actual: unknown, expected: unknown, message?: string): void;
    deepEqual(actual: unknown, expected: unknown, message?: string): void;
    notDeepEqual(actual: unknown, expected: unknown, message?: string): void;
    match(actual: string, pattern: RegExp, message?: string): void;
    doesNotMatch(actual: string, pattern: RegExp, message?: string): void;
    throws(action: () => unknown, expected?: Expected, message?: string): void;
    rejects(action: Promise<unknown> | (() => Promise<unknown>), expected?: Expected, message?: string): Promise<void>;
    fail(message?: string): never;
  }
  const assert: Assert;
  export default assert;
}

declare module "node:fs" {
  export function existsSync(path: string): boolean;
  export function readFileSync(path: string): Uint8Array<ArrayBuffer>;
  export function readFileSync(path: string, encoding: "utf8" | "latin1"): string;
  export function writeFileSync(path: string, data: string | Uint8Array, options?: { mode?: number }): void;
  export function appendFileSync(path: string, data: string | Uint8Array): void;
  export function mkdirSync(path: string, options?: { recursive?: boolean; mode?: number }): void;
  export function mkdtempSync(prefix: string): string;
  export function readdirSync(path: string, options?: { recursive?: boolean }): string[];
  export function chmodSync(path: string, mode: number): void;
  export function statSync(path: string): { size: number; mode: number; isFile(): boolean; isDirectory(): boolean };
  export function renameSync(from: string, to: string): void;
  export function cpSync(from: string, to: string, options?: { recursive?: boolean }): void;
  export function rmSync(path: string, options?: { recursive?: boolean; force?: boolean; maxRetries?: number }): void;
}

declare module "node:os" {
  export function tmpdir(): string;
}

declare module "node:path" {
  export function join(...parts: string[]): string;
  export function resolve(...parts: string[]): string;
  export function dirname(path: string): string;
  export function extname(path: string): string;
}

declare module "node:child_process" {
  interface Options {
    readonly cwd?: string;
    readonly env?: Record<string, string | undefined>;
    readonly stdio?: string | readonly string[];
    readonly input?: string | Uint8Array;
    readonly timeout?: number;
    readonly maxBuffer?: number;
    readonly detached?: boolean;
  }
  interface Output {
    on(event: "data", listener: (chunk: Uint8Array) => void): void;
  }
  export interface ChildProcess {
    readonly pid: number;
    readonly exitCode: number | null;
    readonly stdin: { write(data: string | Uint8Array): void; end(data?: string | Uint8Array): void };
    readonly stdout: Output;
    readonly stderr: Output;
    kill(signal?: string): boolean;
    on(event: "exit" | "close", listener: (code: number | null) => void): void;
    on(event: "error", listener: (error: Error) => void): void;
  }
  export function spawn(program: string, args: readonly string[], options?: Options): ChildProcess;
  export function execFileSync(program: string, args: readonly string[], options?: Options): Uint8Array<ArrayBuffer>;
}

declare module "node:zlib" {
  export function zstdCompressSync(data: Uint8Array, options?: { dictionary?: Uint8Array }): Uint8Array<ArrayBuffer>;
}
