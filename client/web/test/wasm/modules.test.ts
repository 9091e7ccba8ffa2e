import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { zstdCompressSync } from "node:zlib";
import type { Bytes } from "../../src/core/api";
import { wasm } from "../support/wasm";

function bytes(text: string): Bytes {
  return new TextEncoder().encode(text);
}

function python(program: string, input: string = ""): Bytes {
  return new Uint8Array(execFileSync("/usr/bin/python3", ["-c", program], { input }));
}

const name: Bytes = bytes("note.md");

test("edits of different lines are merged", async () => {
  const merged = await wasm.merge(bytes("a\nb\nc\n"), bytes("A\nb\nc\n"), bytes("a\nb\nC\n"), name, false);
  assert.deepEqual(merged, bytes("A\nb\nC\n"));
});

test("edits of one word conflict", async () => {
  assert.equal(await wasm.merge(bytes("one\n"), bytes("two\n"), bytes("three\n"), name, false), null);
});

test("an empty result of a merge is no conflict", async () => {
  assert.deepEqual(await wasm.merge(bytes("a"), bytes(""), bytes("a"), name, false), bytes(""));
});

test("two new notes are one only if they can be", async () => {
  assert.deepEqual(await wasm.mergeCreated(bytes(""), bytes("a\n"), name), bytes("a\n"));
  assert.equal(await wasm.mergeCreated(bytes("apples\n"), bytes("trains\n"), name), null);
});

test("a diff has the lines that changed, and only texts have one", async () => {
  assert.deepEqual(await wasm.unifiedDiff(bytes("a\n"), bytes("b\n")), ["@@ -1 +1 @@", "-a", "+b"]);
  assert.deepEqual(await wasm.unifiedDiff(bytes("a\n"), bytes("a\n")), []);
  assert.equal(await wasm.unifiedDiff(bytes("a\n"), new Uint8Array([0xff])), null);
});

test("replacements count in UTF-16 units", async () => {
  assert.deepEqual(await wasm.replacements("\ufeff😀 é cat\nü dog\n", "\ufeff😀 é ☃\nü fox\n"), [
    { start: 6, end: 9, text: "☃" },
    { start: 12, end: 15, text: "fox" },
  ]);
});

test("Argon2id agrees with the system's library", async () => {
  const expected = python(
    "import sys, argon2.low_level as a; " +
      "sys.stdout.buffer.write(a.hash_secret_raw(b'password', b'sixteen byte salt', 3, 65536, 4, 32, a.Type.ID))",
  );
  const costs = { memoryKiB: 65536, passes: 3, lanes: 4 };
  assert.deepEqual(await wasm.argon2id(bytes("password"), bytes("sixteen byte salt"), costs), expected);
});

test("Argon2id refuses costs that it cannot meet", async () => {
  const costs = { memoryKiB: 2 ** 32 - 1, passes: 1, lanes: 1 };
  await assert.rejects(wasm.argon2id(bytes("password"), bytes("sixteen byte salt"), costs), RangeError);
});

test("zstd gives only sound data of the stated size", async () => {
  const text = bytes("a line of a note\n".repeat(1000));
  const packed = new Uint8Array(zstdCompressSync(text));
  assert.deepEqual(await wasm.unzstd(packed, text.length), text);
  assert.equal(await wasm.unzstd(packed, text.length - 1), null);
  assert.equal(await wasm.unzstd(packed, text.length + 1), null);
  assert.equal(await wasm.unzstd(packed.slice(0, -1), text.length), null);
});

test("zstd applies a patch to its prefix, and to nothing else", async () => {
  const base = Array.from({ length: 2000 }, (_, line) => `line ${(line * 7919) % 10007}\n`).join("");
  const patch = python(
    "import sys, zstandard as z; base = sys.stdin.buffer.read(); " +
      "prefix = z.ZstdCompressionDict(base, dict_type=z.DICT_TYPE_RAWCONTENT); " +
      "sys.stdout.buffer.write(z.ZstdCompressor(dict_data=prefix).compress(base + b'more'))",
    base,
  );
  assert.deepEqual(await wasm.unzstd(patch, base.length + 4, bytes(base)), bytes(`${base}more`));
  assert.equal(await wasm.unzstd(patch, base.length + 4), null);
});
