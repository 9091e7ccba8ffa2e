import assert from "node:assert/strict";
import { test } from "node:test";
import { shown, withEdit } from "../../src/editing/line-endings";

test("a new line gets the note's usual ending, and the others keep theirs", () => {
  assert.equal(withEdit("a\r\nb\nc\r\n", "a\nb\nc\nd\n"), "a\r\nb\nc\r\nd\r\n");
  assert.equal(withEdit("a\rb\r", "a\nx\nb\n"), "a\rx\rb\r");
  assert.equal(withEdit("a\nb\nc\r\n", "a\nx\nb\nc\n"), "a\nx\nb\nc\r\n");
});

test("a byte order mark is kept, and not shown", () => {
  assert.equal(shown("\ufeffa"), "a");
  assert.equal(withEdit("\ufeffa", "ba"), "\ufeffba");
  assert.equal(withEdit("\ufeffa\r\n", ""), "\ufeff");
});

test("whatever is typed is what is shown, and no edit is no change", () => {
  let state = 1;
  const below = (limit: number): number => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const textOf = (pieces: string[]): string =>
    Array.from({ length: below(8) }, () => pieces[below(pieces.length)]).join("");
  for (let run = 0; run < 20_000; run++) {
    const text = textOf(["a", "b", "\r", "\n", "\r\n"]);
    const old = shown(text);
    const start = below(old.length + 1);
    const edited = old.slice(0, start) + textOf(["a", "\n"]) + old.slice(start + below(4));
    assert.equal(shown(withEdit(text, edited)), edited, JSON.stringify([text, edited]));
    assert.equal(withEdit(text, old), text);
  }
});
