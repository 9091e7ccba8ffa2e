import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

/** A test of other people's vectors, from a JSON file in NOTEWRAP_TEST_DATA. */
export function testWithData<Data>(name: string, file: string, body: (data: Data) => Promise<void>): void {
  const folder = process.env.NOTEWRAP_TEST_DATA;
  const reason = "NOTEWRAP_TEST_DATA is not set";
  test(name, { skip: !folder && !process.env.NOTEWRAP_TEST_REQUIRE_ALL && reason }, () => {
    assert.ok(folder, reason);
    return body(JSON.parse(readFileSync(join(folder, file), "utf8")));
  });
}
