// Entries that are correctly signed, and wrong.

import assert from "node:assert/strict";
import { test } from "node:test";
import { zstdCompressSync } from "node:zlib";
import type { Bytes } from "../../src/core/api";
import { deriveKeyPair } from "../../src/core/crypto/hpke";
import type { Change } from "../../src/core/format/manifest";
import type { Container } from "../../src/core/format/places";
import { type Content, contentOf } from "../../src/core/format/version";
import { credentialKeys } from "../../src/core/keys/credentials";
import { signKeyring } from "../../src/core/keys/keyring-signer";
import { utf8 } from "../../src/core/support/bytes";
import { wasm } from "../support/wasm";
import { ACCOUNT, random } from "./support/browser";
import { Insider } from "./support/insider";
import { World } from "./support/world";

function change(id: string, path: string, content: Content, container: Container): Change {
  const version = { path, kind: "file", isPrivate: false, content, modified: 0, conflictOf: null } as const;
  const stored = { content, pieces: [{ content, container, offset: 0 }] };
  return { id, version, stored, parents: [], drafts: [], rescuedFrom: null };
}

test("a false checkpoint is reported, and a browser that started from it is put right and loses nothing", async (context) => {
  const world = await World.with(context, { "note.md": "the true note\n" });
  const phone = await world.browser();
  await (await Insider.of(phone)).append("checkpoint", []);
  const tablet = await world.browser("tablet");
  assert.deepEqual(await tablet.texts(), {});
  await tablet.put("note.md", "written in ignorance\n");
  await tablet.vault.sync();

  await phone.vault.sync();
  assert.match(phone.notices.join(), /does not match the history before it/);
  assert.equal((await phone.vault.status()).needsLinux?.job, "checkpoint");
  await world.laptop.run("sync");
  for (const browser of [tablet, phone]) await browser.vault.sync();
  await world.laptop.run("sync");
  assert.deepEqual(Object.values(world.laptop.texts()).sort(), ["the true note\n", "written in ignorance\n"]);
  for (const browser of [tablet, phone]) assert.deepEqual(await browser.texts(), world.laptop.texts());
  assert.equal((await phone.vault.status()).needsLinux, null);
});

test("a damaged version blocks nothing, shows the last good one, and is mended by a save", async (context) => {
  const world = await World.with(context, { "note.md": "good\n" });
  const phone = await world.browser();
  const { id } = await phone.note("note.md");
  const insider = await Insider.of(await world.browser("faulty"));
  const claimed = await contentOf(utf8("true\n"));
  await insider.append(
    "change",
    [change(id, "note.md", claimed, { type: "entry", sequence: insider.next })],
    utf8("fake\n"),
  );
  await phone.vault.sync();
  assert.match(phone.notices.join(), /note\.md is damaged/);
  const { text, isStandIn, base } = await (await phone.reopen()).vault.read(id);
  assert.deepEqual([text, isStandIn], ["good\n", true]);
  assert.equal((await phone.vault.write(base, "good\nand more\n")).outcome, "saved");
  await phone.vault.sync();
  await world.laptop.run("sync");
  assert.deepEqual(world.laptop.texts(), { "note.md": "good\nand more\n" });
});

test("a hundred differences in a row are read, and the next is damage, as on Linux", async (context) => {
  const world = await World.with(context, { "note.md": "0\n" });
  const phone = await world.browser();
  const { id } = await phone.note("note.md");
  const insider = await Insider.of(await world.browser("eager"));
  const text = (count: number): Bytes => utf8(`${count}\n`);
  for (let count = 1; count <= 101; count++) {
    const patch = new Uint8Array(zstdCompressSync(text(count)));
    const [base, result] = [await contentOf(text(count - 1)), await contentOf(text(count))];
    const holder = { type: "entry", sequence: insider.next } as const;
    const container = { type: "difference", base, result, holder, offset: 0, size: patch.length } as const;
    await insider.append("change", [change(id, "note.md", result, container)], patch);
    if (count === 50) await (await phone.reopen()).vault.sync();
  }
  await (await phone.reopen()).vault.sync();
  await world.laptop.start(["sync"]).exit;
  assert.deepEqual([await phone.text("note.md"), world.laptop.text("note.md")], ["100\n", "100\n"]);
});

test("a swapped HPKE key is put back before a new content key is sent to it", async (context) => {
  const world = await World.with(context, {});
  const phone = await world.browser();
  const { log, client } = await Insider.of(phone);
  const roster = await log.roster();
  const recipient = (await deriveKeyPair(random(32))).publicKey;
  const seats = roster.seats.map((seat) => (seat.label === "laptop" ? { ...seat, recipient } : seat));
  const signer = await credentialKeys(world.code, ACCOUNT, roster.passwords, wasm);
  const signing = { after: log.chain, signer, present: [], held: log.slots };
  const { entry, slots } = await signKeyring({ ...roster, seats }, signing, phone.platform);
  await client.append(entry, slots);

  await phone.vault.rotate(world.code);
  assert.match(phone.notices.join(), /tampered with/);
  await phone.put("note.md", "for the laptop\n");
  await phone.vault.sync();
  await world.laptop.sync();
  assert.deepEqual(world.laptop.texts(), { "note.md": "for the laptop\n" });
});
