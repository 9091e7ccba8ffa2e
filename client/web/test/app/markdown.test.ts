import assert from "node:assert/strict";
import { test } from "node:test";
import type { Note } from "../../src/core/api";
import { parse, withTask } from "../../src/markdown/parser";
import { addressOf, targetOf } from "../../src/markdown/targets";
import { Catalogue } from "../../src/notes/catalogue";

function catalogueOf(...paths: string[]): Catalogue {
  const rest = { kind: "text", size: 0, modified: 0, hash: "", conflictOf: null, isUnsent: false } as const;
  const catalogue = new Catalogue();
  catalogue.replace(paths.map((path): Note => ({ id: path, path, ...rest })));
  return catalogue;
}

test("a link finds the note beside it, then the one at the top, then the nearest of that name", () => {
  const catalogue = catalogueOf("a.md", "x/a.md", "x/y/b.md", "z/b.md", "Café.md");
  const found = (target: string, from: string): string | undefined => catalogue.resolve(target, from)?.path;
  assert.equal(found("a", "x/n.md"), "x/a.md");
  assert.equal(found("a", "z/n.md"), "a.md");
  assert.equal(found("../a.md", "x/n.md"), "a.md");
  assert.equal(found("b", "n.md"), "z/b.md");
  assert.equal(found("y/b", "n.md"), "x/y/b.md");
  assert.equal(found("cafe\u0301", "n.md"), "Café.md");
  assert.equal(found("../../a.md", "x/n.md"), undefined);
});

test("a new file takes no name that differs only in case", () => {
  assert.equal(catalogueOf("p/Image.jpg", "p/image 2.jpg").freePath("p/image.jpg"), "p/image 3.jpg");
});

test("only the web, mail and the telephone are linked to", () => {
  for (const address of ["javascript:1", " JAVA\tSCRIPT:1", "data:text/html,x", "blob:x", "file:///x", "intent:x"]) {
    assert.equal(targetOf(address).kind, "refused", address);
  }
  assert.equal(targetOf("//example.org/x").kind, "vault");
  assert.equal(targetOf("https://example.org/x").kind, "outside");
});

test("the link that is written for a photo leads back to it, whatever its name", () => {
  for (const path of ["a b.png", "100%.png", "a#b (1.png", "a:b&amp;.png", "é\\<😀>.png", "%41.png"]) {
    const image = parse(`![](${addressOf(path)})`)?.tokens[1]?.children?.[0];
    assert.deepEqual(targetOf(image?.attrGet("src") ?? ""), { kind: "vault", path, heading: "" });
  }
});

test("ticking a task changes its own box alone", () => {
  assert.equal(withTask("- [ ] a\n> 1. [ ] b [ ]\n", 1, true), "- [ ] a\n> 1. [x] b [ ]\n");
});

test("a text that would hold up the page is not laid out", () => {
  assert.equal(parse(`${"a|".repeat(10_000)}\n${"-|".repeat(10_000)}\n${"x|\n".repeat(2000)}`), null);
  assert.equal(parse("[a](b".repeat(99_000)), null);
  assert.notEqual(parse("- [ ] A task with **bold** words.\n".repeat(200)), null);
});
