// The project's own vectors, and the vaults that releases wrote.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Credential } from "../../src/core/api";
import { BackupRelay } from "./support/backup-relay";
import { ACCOUNT, Browser, failure } from "./support/browser";
import { hashesIn, PASSWORD, World } from "./support/world";

interface Vector {
  readonly file: string;
  readonly outcome: "opens" | "ignores" | "damaged" | "newer" | "refused";
  readonly cause: string;
  readonly account?: string;
  readonly credential: {
    readonly recoveryCode?: string;
    readonly password?: string;
    readonly kdf?: "argon2id" | "pbkdf2";
  };
  readonly files: Record<string, string>;
}

/** These are about the backup file itself, which no device reads from a relay. */
const ABOUT_THE_FILE: readonly string[] = ["backups/relay-checksum", "backups/relay-newer"];
/** `extract` replays the whole log, while a new device starts from a member's checkpoint. It has a test of its own. */
const FALSE_CHECKPOINT: string = "backups/relay-false-checkpoint";
/** In these the log is sound, and one version is not. Reading it gives a stand-in, or fails with this code. */
const ONE_BAD_VERSION: Record<string, string> = {
  "backups/relay-2-text-hash": "stand-in",
  "backups/relay-2-difference-base": "stand-in",
  "backups/relay-2-difference-hash": "stand-in",
  "backups/relay-2-attachment-hash": "note_damaged",
  "backups/relay-2-attachment-missing": "relay_damaged",
  "backups/relay-2-nowhere": "relay_damaged",
};

const vectors: Vector[] = JSON.parse(readFileSync("Tests/Vectors/vectors.json", "utf8"));

for (const vector of vectors.filter(
  ({ file }) => file.startsWith("backups/relay-") && !ABOUT_THE_FILE.includes(file) && file !== FALSE_CHECKPOINT,
)) {
  test(`${vector.file}: ${vector.outcome}`, async () => {
    const { recoveryCode, password = "", kdf = "argon2id" } = vector.credential;
    const credential: Credential = recoveryCode
      ? { kind: "recovery-code", code: recoveryCode }
      : { kind: "password", password, algorithm: kdf };
    const account = vector.account ?? ACCOUNT;
    const browser = new Browser("phone");
    const relay = new BackupRelay(readFileSync(join("Tests/Vectors", vector.file)), account);
    relay.admitsAnyone = vector.outcome === "damaged";
    browser.wire = relay.wire;
    const outcome = await failure(browser.join("http://localhost", credential, account));

    if (vector.outcome === "refused") return assert.equal(outcome, "credential_refused");
    const expected = ONE_BAD_VERSION[vector.file];
    if (vector.outcome === "damaged" && !expected) return assert.equal(outcome, "relay_damaged");
    assert.equal(outcome, null);
    const ignored = browser.notices.filter((notice) => notice.includes("is invalid and was ignored"));
    assert.equal(ignored.length, vector.outcome === "ignores" ? 1 : 0);
    await browser.reopen();
    if (expected) {
      const faults: string[] = [];
      for (const { id } of await browser.vault.list()) {
        const reading = browser.vault.read(id);
        const fault = (await failure(reading)) ?? ((await reading).isStandIn ? "stand-in" : null);
        if (fault) faults.push(fault);
      }
      assert.deepEqual(faults, [expected]);
    }
    if (!expected || expected === "stand-in") assert.deepEqual(await browser.hashes(), vector.files);
  });
}

test("backups/relay-false-checkpoint: a new device starts from it, and without it comes to the true notes", async () => {
  const vector = vectors.find(({ file }) => file === FALSE_CHECKPOINT) ?? assert.fail();
  for (const withholdsCheckpoints of [false, true]) {
    const relay = new BackupRelay(readFileSync(join("Tests/Vectors", vector.file)), ACCOUNT);
    relay.withholdsCheckpoints = withholdsCheckpoints;
    const browser = new Browser("phone");
    browser.wire = relay.wire;
    await browser.join("http://localhost", { kind: "recovery-code", code: vector.credential.recoveryCode ?? "" });
    assert.deepEqual(
      await browser.hashes(),
      withholdsCheckpoints ? vector.files : { "d/b.md": vector.files["d/b.md"] },
    );
  }
});

for (const format of [1, 2]) {
  test(`a vault that began in format ${format} opens with each credential, shows its past, and takes changes`, async (context) => {
    const world = new World(context);
    const fixture = (name: string): string => join(world.directory, name);
    const wanted = ["./relay.backup", "./synced", "./code", "./hpke-code", "./pbkdf2-password"];
    execFileSync("tar", ["-xf", `Tests/Fixtures/${format}.tar.xz`, "-C", world.directory, ...wanted]);
    await world.restoreRelay(fixture("relay.backup"));
    const secret = (name: string): string => readFileSync(fixture(name), "utf8").trim();
    world.useCode(secret("code"));
    const files = await hashesIn(fixture("synced"));

    const credentials: Credential[] = [
      { kind: "password", password: PASSWORD },
      { kind: "password", password: secret("pbkdf2-password"), algorithm: "pbkdf2" },
      { kind: "recovery-code", code: secret("hpke-code") },
    ];
    for (const credential of credentials) {
      assert.deepEqual(await (await world.newBrowser().join(world.url, credential)).hashes(), files);
    }

    const phone = await world.browser();
    assert.deepEqual(phone.notices, []);
    assert.equal((await phone.note("empty")).kind, "folder");
    assert.equal((await phone.vault.conflicts())[0]?.deviceName, "b");
    const plan = await phone.note("plan.md");
    for (const { revision, size } of await phone.vault.history(plan.id)) {
      assert.equal((await phone.vault.readRevision(plan.id, revision)).length, size);
    }
    await phone.put("plan.md", "from the browser\n");
    await phone.vault.rename((await phone.note("large")).id, "moved/large");
    await phone.vault.sync();
    const desktop = await world.linux("desktop");
    assert.equal(desktop.text("plan.md"), "from the browser\n");
    assert.deepEqual(await desktop.hashes(), await phone.hashes());
    await desktop.run("verify");
  });
}

test("a vault with differences, private notes, attachments and a read-only device opens", async (context) => {
  const world = new World(context);
  execFileSync("tar", ["-xf", "Tests/Fixtures/2.tar.xz", "-C", world.directory, "./second"]);
  await world.restoreRelay(join(world.directory, "second/relay.backup"));
  const password = readFileSync(join(world.directory, "second/password"), "utf8").trim();
  const phone = await world.newBrowser().join(world.url, { kind: "password", password });
  assert.deepEqual(await phone.hashes(), await hashesIn(join(world.directory, "second/synced")));
  assert.ok((await phone.vault.members()).some((member) => member.isReadOnly));
});
