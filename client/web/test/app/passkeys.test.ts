import assert from "node:assert/strict";
import { test } from "node:test";
import { isWithinReach } from "../../src/app/passkeys";

test("a relay at or under the site's name could ask for its passkeys, and one beside it could not", () => {
  assert.equal(isWithinReach("example.org", "https://relay.example.org"), true);
  assert.equal(isWithinReach("example.org", "https://example.org.:8484"), true);
  assert.equal(isWithinReach("notes.example.org", "https://relay.example.org"), false);
  assert.equal(isWithinReach("example.org", "https://myexample.org"), false);
});
