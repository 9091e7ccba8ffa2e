import assert from "node:assert/strict";
import { test } from "node:test";
import { type Packed, zipped } from "../../src/notes/zip";
import { unzip } from "../support/unzip";

async function unpacked(files: readonly Packed[]): Promise<Record<string, string>[]> {
  const archives: Record<string, string>[] = [];
  for await (const archive of zipped(files)) archives.push(unzip(new Uint8Array(await archive.arrayBuffer())));
  return archives;
}

test("an archive keeps names and bytes, whatever time a note claims", async () => {
  const files = [
    { path: "caffè/茶.md", modified: Date.now(), bytes: Uint8Array.of(0xe9, 0x0d, 0x0a, 0) },
    { path: "empty.md", modified: -1, bytes: new Uint8Array() },
    { path: "late.md", modified: 2 ** 60, bytes: Uint8Array.of(0x61) },
  ];
  assert.deepEqual(await unpacked(files), [{ "caffè/茶.md": "é\r\n\0", "empty.md": "", "late.md": "a" }]);
});

test("more files than one archive can count go into a second", async () => {
  const files = Array.from({ length: 65_600 }, (_, number) => ({
    path: `${number}`,
    modified: 0,
    bytes: new Uint8Array(),
  }));
  assert.deepEqual(
    (await unpacked(files)).map((archive) => Object.keys(archive).length),
    [65_000, 600],
  );
});
