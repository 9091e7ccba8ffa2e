// A browser beside the real command.

import assert from "node:assert/strict";
import { renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "../../src/core";
import type { Bytes } from "../../src/core/api";
import { concat, fromUtf8, hex, utf8 } from "../../src/core/support/bytes";
import { answer, type Browser, eventually, failure, OFFLINE, random, type Wire } from "./support/browser";
import { type Linux, World } from "./support/world";

const LIST: string = "# List\n\nfirst\n\nsecond\n\nthird\n";
const LONG: string = Array.from({ length: 400 }, (_, line) => `This is line ${line} of a long note.\n`).join("");

function noise(size: number): Bytes {
  return concat(Array.from({ length: Math.ceil(size / 65_536) }, () => random(65_536))).slice(0, size);
}

/** The relay takes each append, and its answer is lost. */
const LOSES_REPLY: Wire = async (route, _, forward) => {
  const response = await forward();
  if (route === "log/append") throw new TypeError("the connection broke");
  return response;
};

async function settle(phone: Browser, laptop: Linux): Promise<void> {
  await phone.vault.sync();
  await laptop.sync();
  assert.deepEqual(await phone.hashes(), await laptop.hashes());
  assert.equal((await phone.vault.status()).unsent, 0);
}

function holds(browser: Browser, text: string): boolean {
  return [...browser.storage.records.values()].some((record) => new TextDecoder().decode(record).includes(text));
}

test("what a browser writes reaches Linux byte for byte, and survives a closed tab before that", async (context) => {
  const world = await World.with(context, { "old.md": "old\n", "d/a.md": "a\n", "d/b.md": "b\n" });
  const phone = await world.browser();
  phone.wire = OFFLINE;
  await phone.put("crlf.md", "\ufeffone\r\ntwo");
  await phone.put("empty.md", "");
  await phone.put("latin1.txt", Uint8Array.of(0x63, 0xe9));
  await phone.put("photo.jpg", noise(2_000_000));
  await phone.put("huge.md", LONG.repeat(100));
  for (let number = 0; number < 200; number++) await phone.vault.create(`many/${number}.md`, `${number}\n`.repeat(50));
  await phone.vault.createFolder("shelf");
  await phone.vault.renameFolder("d", "e/f");
  await phone.vault.delete((await phone.note("old.md")).id);
  assert.equal(await failure(phone.vault.sync()), "unreachable");

  await phone.reopen();
  phone.wire = null;
  await settle(phone, world.laptop);
  assert.equal(await phone.text("crlf.md"), "\ufeffone\r\ntwo");
  assert.equal(await phone.text("latin1.txt"), null);
  assert.equal(world.laptop.text("e/f/b.md"), "b\n");
  assert.ok(statSync(join(world.laptop.folder, "shelf")).isDirectory());
  assert.deepEqual((await world.laptop.run<{ ignoredEntries: unknown }>("verify")).ignoredEntries, []);
  assert.deepEqual(await (await world.browser("tablet")).hashes(), await phone.hashes());
});

test("both sides' changes are decided just as a Linux device of the same name decides them", async (context) => {
  const daily = "# Today\n\n## Tasks\n\n## Notes\n\n## Log\n";
  const long = `${"é".repeat(120)}.md`;
  const start = {
    "merge.md": LIST,
    "clash.md": "one\n",
    [long]: "one\n",
    "edited-and-deleted.md": "one\n",
    "edited-and-renamed.md": "one\n",
    "renamed-twice.md": "twice\n",
    "picture.bin": "\0one",
    "theirs/a.md": "theirs a\n",
    "ours/a.md": "ours a\n",
    ".notewrapignore": "*.one\n*.two\n",
  };
  const remote = {
    "merge.md": LIST.replace("first", "FIRST"),
    "clash.md": "theirs\n",
    [long]: "theirs\n",
    "picture.bin": "\0theirs",
    "twin.md": "same\n",
    "namesake.md": "an apple\n",
    "daily.md": daily.replace("Tasks\n", "Tasks\n- shop\n"),
    file: "a file\n",
    "folder/inside.md": "inside\n",
    "ours/late.md": "late\n",
    ".notewrapignore": "*.two\n*.three\n",
  };
  const local = {
    "merge.md": LIST.replace("third", "THIRD"),
    "clash.md": "ours\n",
    [long]: "ours\n",
    "edited-and-deleted.md": "edited\n",
    "edited-and-renamed.md": "edited too\n",
    "picture.bin": "\0ours",
    "twin.md": "same\n",
    "namesake.md": "some pears\n",
    "daily.md": daily.replace("Log\n", "Log\n- slept\n"),
    "file/inside.md": "under a file\n",
    folder: "over a folder\n",
    "theirs/straggler.md": "straggler\n",
    ".notewrapignore": "*.zero\n*.one\n*.two\n",
  };
  const moves = [
    ["renamed-twice.md", "our name.md"],
    ["ours/a.md", "ours moved/a.md"],
  ] as const;
  const name = "Ada's phone é";
  const changeRemotely = async ({ laptop }: World): Promise<void> => {
    await laptop.run("rm", "edited-and-deleted.md");
    await laptop.run("mv", "edited-and-renamed.md", "renamed.md");
    await laptop.run("mv", "renamed-twice.md", "their name.md");
    await laptop.run("mv", "theirs", "theirs moved");
    await laptop.send(remote);
  };

  const withLinux = await World.with(context, start);
  const desktop = await withLinux.linux(name);
  await desktop.run("folder", "detach");
  await changeRemotely(withLinux);
  for (const [path, text] of Object.entries(local)) await desktop.start(["put", path], text).succeed();
  for (const move of moves) await desktop.run("mv", ...move);
  await desktop.run("sync");
  await withLinux.laptop.run("sync", "--allow-unignored");

  const withBrowser = await World.with(context, start);
  const phone = await withBrowser.browser(name);
  await changeRemotely(withBrowser);
  for (const [path, text] of Object.entries(local)) await phone.put(path, text);
  for (const [from, to] of moves) await phone.vault.rename((await phone.note(from)).id, to);
  await phone.vault.sync();
  await withBrowser.laptop.run("sync", "--allow-unignored");

  assert.deepEqual(withBrowser.laptop.texts(), withLinux.laptop.texts());
  assert.deepEqual(await withBrowser.laptop.run("conflicts"), await withLinux.laptop.run("conflicts"));
  assert.deepEqual(await phone.hashes(), await withBrowser.laptop.hashes());
  assert.equal(await phone.text("merge.md"), LIST.replace("first", "FIRST").replace("third", "THIRD"));
  assert.equal((await phone.vault.conflicts()).length, 6);
  assert.equal(await phone.text("theirs moved/straggler.md"), "straggler\n");
  assert.equal(await phone.text("ours moved/late.md"), "late\n");
});

test("an editor's writes merge with what came meanwhile, and follow its text into a conflict copy", async (context) => {
  const world = await World.with(context, { "list.md": LIST });
  const phone = await world.browser();
  const { base, note } = await phone.vault.read((await phone.note("list.md")).id);
  await world.laptop.send({ "list.md": LIST.replace("first", "theirs") });
  await phone.vault.sync();
  const merged = await phone.vault.write(base, LIST.replace("third", "mine"));
  assert.equal(merged.outcome, "merged");
  const again = await phone.vault.write(merged.base, LIST.replace("third", "mine again"));
  assert.equal(await phone.text("list.md"), LIST.replace("first", "theirs").replace("third", "mine again"));

  await world.laptop.send({ "list.md": LIST.replace("first", "theirs").replace("third", "other") });
  await phone.vault.sync();
  const aside = await phone.vault.write(again.base, LIST.replace("third", "mine again, and more"));
  assert.deepEqual([aside.outcome, aside.note.conflictOf], ["conflict", note.id]);
  assert.match((await phone.text(aside.note.path)) ?? "", /mine again, and more/);
  assert.equal((await phone.vault.conflicts()).length, 1);

  await phone.vault.resolve(aside.note.id, "copy");
  await settle(phone, world.laptop);
  assert.deepEqual(Object.keys(world.laptop.texts()), ["list.md"]);
  assert.match(world.laptop.text("list.md"), /mine again, and more/);

  const open = await phone.vault.read(note.id);
  await phone.vault.delete(note.id);
  assert.equal((await phone.vault.write(open.base, "back\n")).note.id, note.id);
});

test("each way to settle a conflict keeps what was asked for", async (context) => {
  const paths = ["note.md", "both.md", "own.md"];
  const world = await World.with(context, Object.fromEntries(paths.map((path) => [path, `${path} one\n`])));
  const phone = await world.browser();
  await world.laptop.send(Object.fromEntries(paths.map((path) => [path, `${path} theirs\n`])));
  for (const path of paths) await phone.put(path, `${path} ours\n`);
  await phone.vault.sync();
  assert.equal(phone.notices.length, 3);
  const [both, note, own] = await phone.vault.conflicts();
  assert.ok(both && note && own);
  await phone.vault.resolve(both.copy.id, "both");
  await phone.vault.resolve(note.copy.id, "note");
  await phone.vault.resolve(own.copy.id, { content: "by hand\n" });
  await settle(phone, world.laptop);
  const kept = { "note.md": "note.md theirs\n", "both.md": "both.md theirs\n", [both.copy.path]: "both.md ours\n" };
  assert.deepEqual(world.laptop.texts(), { ...kept, "own.md": "by hand\n" });
  assert.deepEqual(await world.laptop.run("conflicts"), []);
});

test("an entry whose reply was lost is recognised after a restart, even once a prune has taken its body", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  for (const isPruned of [false, true]) {
    await phone.put("note.md", `sent ${isPruned}\n`);
    const doomed = await phone.put("doomed.md", "doomed\n");
    phone.wire = LOSES_REPLY;
    assert.equal(await failure(phone.vault.sync()), "unreachable");
    await phone.put("note.md", `changed ${isPruned}\n`);
    await phone.vault.delete(doomed.note.id);
    await phone.reopen();
    phone.wire = null;
    await world.laptop.sync();
    assert.equal(world.laptop.text("note.md"), `sent ${isPruned}\n`);
    if (isPruned) await world.laptop.run("prune", "--keep", "0", "--yes", ...world.credential);
    await settle(phone, world.laptop);
    assert.deepEqual(world.laptop.texts(), { "note.md": `changed ${isPruned}\n` });
  }
});

test("local work does not wait for a sync, and what is written during one is sent by the next", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  await phone.put("note.md", "two\n");
  phone.wire = async (route, _, forward) => {
    if (route === "log/append") await phone.put("note.md", "one\n");
    return forward();
  };
  await phone.vault.sync();
  phone.wire = null;
  assert.equal((await phone.note("note.md")).isUnsent, true);
  await settle(await phone.reopen(), world.laptop);
  assert.deepEqual(world.laptop.texts(), { "note.md": "one\n" });
});

test("data that came back from a backup does not undo what the device sent since", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  await phone.put("note.md", "two\n");
  const restored = world.keep(await phone.clone());
  await phone.put("note.md", "three\n");
  await phone.vault.sync();
  await settle(restored, world.laptop);
  assert.deepEqual(world.laptop.texts(), { "note.md": "three\n" });
});

test("history reads every version through differences, and the trash brings notes back", async (context) => {
  const photo = noise(100_000);
  const world = await World.with(context, { "long.md": LONG, "photo.jpg": photo, "gone.md": "gone\n" });
  const versions = [LONG, `${LONG}more\n`, `first\n${LONG}more\n`];
  for (const text of versions.slice(1)) await world.laptop.send({ "long.md": text });
  await world.laptop.run("rm", "gone.md", "photo.jpg");
  await world.laptop.sync();
  const phone = await world.browser();
  const { id } = await phone.vault.rename((await phone.note("long.md")).id, "moved.md");
  await phone.vault.sync();
  await phone.put("moved.md", "short\n");
  await phone.vault.sync();

  const history = (await phone.vault.history(id)).reverse();
  const story = history.map(({ kind, deviceName }) => `${kind} ${deviceName}`);
  assert.deepEqual(story, ["added laptop", "edited laptop", "edited laptop", "renamed phone", "edited phone"]);
  for (const [place, text] of versions.entries()) {
    assert.equal(fromUtf8(await phone.vault.readRevision(id, history[place]?.revision ?? 0)), text);
  }

  await phone.vault.delete((await phone.put("unsent.md", "never sent\n")).note.id);
  await phone.vault.delete(id);
  await phone.put("gone.md", "in the way\n");
  await phone.reopen();
  phone.wire = OFFLINE;
  const trash = await phone.vault.trash();
  assert.deepEqual(trash.map((item) => item.path).sort(), ["gone.md", "moved.md", "photo.jpg", "unsent.md"]);
  phone.wire = null;
  for (const item of trash) {
    const outcome = await failure(phone.vault.undelete(item.id));
    assert.equal(outcome, item.path === "gone.md" ? "path_taken" : null);
    if (outcome) await phone.vault.undelete(item.id, "back.md");
  }
  assert.deepEqual(await phone.vault.trash(), []);
  await settle(phone, world.laptop);
  assert.deepEqual((await phone.vault.read((await phone.note("photo.jpg")).id)).bytes, photo);
  assert.deepEqual([world.laptop.text("back.md"), world.laptop.text("unsent.md")], ["gone\n", "never sent\n"]);
});

test("attachments come on demand, stay for offline use, and are renamed without being fetched", async (context) => {
  const world = await World.with(context, { "a.bin": noise(1_500_000), "b.bin": noise(1_000_000), "c.bin": noise(99) });
  const phone = await world.browser();
  assert.ok(phone.storage.size < 100_000);
  const [a, b, c] = await phone.vault.list();
  assert.ok(a && b && c);
  assert.equal(a.kind, "attachment");
  await phone.vault.read(a.id);
  phone.wire = OFFLINE;
  assert.equal((await (await phone.reopen()).vault.read(a.id)).bytes.length, 1_500_000);
  assert.equal(await failure(phone.vault.read(b.id)), "unreachable");

  await phone.vault.rename(b.id, "renamed.bin");
  await phone.vault.rename(c.id, "rescued.bin");
  await world.laptop.run("rm", "c.bin");
  await world.laptop.sync();
  phone.wire = (route, body, forward) => (route.startsWith("blobs/") ? OFFLINE(route, body, forward) : forward());
  await phone.vault.sync();
  phone.wire = null;
  await settle(phone, world.laptop);
  assert.deepEqual(Object.keys(await phone.hashes()), ["a.bin", "renamed.bin", "rescued.bin"]);
});

test("an attachment is found although a prune that the browser has not seen has moved it", async (context) => {
  const kept = noise(1000);
  const world = await World.with(context, { "kept.bin": kept, "gone.bin": noise(30_000) });
  const phone = await world.browser();
  await world.laptop.run("rm", "gone.bin");
  await world.laptop.sync();
  await world.laptop.run("prune", "--keep", "0", "--yes", ...world.credential);
  assert.deepEqual((await phone.vault.read((await phone.note("kept.bin")).id)).bytes, kept);
  assert.equal((await phone.vault.list()).length, 1);
});

test("more attachments than one header can name go up", async (context) => {
  const world = await World.with(context, {});
  const phone = await world.browser();
  for (let number = 0; number < 260; number++) await phone.vault.create(`${number}.bin`, utf8(`\0${number}`));
  await settle(phone, world.laptop);
});

test("prunes take the past off the browser, and unsent edits still merge", async (context) => {
  const world = await World.with(context, {
    "list.md": LIST,
    "secret.md": "xyzzy\n",
    "long.md": LONG,
    "a.bin": noise(99),
  });
  const phone = await world.browser();
  const prune = (): Promise<unknown> => world.laptop.run("prune", "--keep", "0", "--yes", ...world.credential);
  assert.ok(holds(phone, "xyzzy"));
  await phone.put("list.md", LIST.replace("third", "THIRD"));
  rmSync(join(world.laptop.folder, "secret.md"));
  await world.laptop.send({ "list.md": LIST.replace("first", "FIRST") });
  await prune();
  await world.laptop.send({ "long.md": `${LONG}one\n` });
  await prune();
  await world.laptop.send({ "long.md": `${LONG}two\n` });
  await settle(phone, world.laptop);
  assert.equal(world.laptop.text("list.md"), LIST.replace("first", "FIRST").replace("third", "THIRD"));
  assert.ok(!holds(phone, "xyzzy") && !holds(phone, "secret.md"));
  assert.deepEqual(await phone.vault.trash(), []);
  assert.deepEqual(phone.notices, []);
  assert.deepEqual(await (await world.browser("tablet")).hashes(), await world.laptop.hashes());
});

test("a new device starts from a checkpoint, and still finds the history before it", async (context) => {
  const world = await World.with(context, {});
  for (let round = 0; round < 5; round++) await world.laptop.send({ "big.md": bulk() });
  const phone = world.newBrowser();
  let downloaded = 0;
  phone.wire = async (_, __, forward) => {
    const response = await forward();
    downloaded += (await response.clone().arrayBuffer()).byteLength;
    return response;
  };
  await phone.join(world.url, world.code);
  assert.deepEqual(await phone.hashes(), await world.laptop.hashes());
  assert.ok(downloaded < 1_000_000, `${downloaded} bytes`);
  assert.equal((await phone.vault.history((await phone.note("big.md")).id)).length, 5);
});

function bulk(): string {
  return Array.from({ length: 100 }, () => hex(random(4000))).join("\n");
}

test("a log of many pages is read, stored and pruned, and a checkpoint is asked for", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const [phone, tablet] = [await world.browser(), await world.browser("tablet")];
  for (let round = 0; round < 270; round++) {
    await phone.put("note.md", `${round}\n${LONG}`);
    await phone.vault.sync();
  }
  assert.equal((await phone.vault.status()).needsLinux?.job, "checkpoint");
  await tablet.vault.sync();
  for (const browser of [await tablet.reopen(), await world.browser("new")]) {
    browser.wire = OFFLINE;
    const { id } = await browser.note("note.md");
    const history = await browser.vault.history(id);
    assert.equal(history.length, 271);
    assert.equal(fromUtf8(await browser.vault.readRevision(id, history[135]?.revision ?? 0)), `134\n${LONG}`);
  }
  await world.laptop.run("prune", "--keep", "0", "--yes", ...world.credential);
  await settle(phone, world.laptop);
  assert.ok(phone.storage.size < 200_000);
  assert.equal((await phone.vault.status()).needsLinux, null);
});

test("a rollback of edits that only the browser has seen is reported and mended", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  const backup = await world.backUpRelay();
  for (const path of ["note.md", "new.md"]) {
    await phone.put(path, `${path} from the phone\n`);
    await phone.vault.sync();
  }
  await world.restoreRelay(backup);
  phone.wire = async (route, _, forward) => (route === "log/refill" ? answer(new Uint8Array(33)) : forward());
  assert.equal(await failure(phone.vault.sync()), "relay_forked");
  phone.wire = null;
  await settle(phone, world.laptop);
  assert.match(phone.notices.join(), /had lost the entries after/);
  assert.equal(world.laptop.text("new.md"), "new.md from the phone\n");
});

test("a rollback of entries with blobs is noticed, and mended by a Linux device that has them", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  const backup = await world.backUpRelay();
  await phone.put("note.md", LONG + LONG);
  await settle(phone, world.laptop);
  await world.restoreRelay(backup);
  await phone.put("note.md", "three\n");
  assert.equal(await failure(phone.vault.sync()), "relay_forked");
  assert.equal((await (await phone.reopen()).vault.status()).needsLinux?.job, "repair");
  await world.laptop.run("sync");
  await settle(phone, world.laptop);
  assert.equal((await phone.vault.status()).needsLinux, null);
  assert.equal(world.laptop.text("note.md"), "three\n");
  await world.restoreRelay(null);
  assert.equal(await failure((await phone.reopen()).vault.sync()), "relay_forgot");
});

test("a full account still takes texts that fit and deletions, and asks for a prune", async (context) => {
  const world = await World.with(context, { "a.md": "a\n", "b.md": "b\n" });
  const phone = await world.browser();
  await world.operate("account", "quota", "ada", "100KiB");
  await phone.put("photo.jpg", noise(3_000_000));
  await phone.put("a.md", "fits\n");
  assert.equal(await failure(phone.vault.sync()), "quota_full");
  await world.operate("account", "quota", "ada", "1KiB");
  await phone.put("c.md", "waits\n");
  await phone.vault.delete((await phone.note("b.md")).id);
  assert.equal(await failure(phone.vault.sync()), "quota_full");
  const { unsent, needsLinux } = await phone.vault.status();
  assert.deepEqual([unsent, needsLinux?.job], [2, "prune"]);
  await world.laptop.run("sync");
  assert.deepEqual(world.laptop.texts(), { "a.md": "fits\n" });
  await world.operate("account", "quota", "ada", "default");
  await settle(phone, world.laptop);
});

test("a full store refuses a write whole, after giving up the attachments that the relay has", async (context) => {
  const world = await World.with(context, { "note.md": "one\n", "a.bin": noise(500_000) });
  const phone = await world.browser();
  await phone.hashes();
  const { storage } = phone;
  storage.refuses = (changes) => storage.size > 100_000 && [...changes.keys()].some((key) => key.startsWith("texts/"));
  await phone.put("note.md", "two\n");
  assert.ok(storage.size < 100_000);
  storage.refuses = () => true;
  assert.equal(await failure(phone.put("note.md", "three\n")), "storage_full");
  assert.equal(await failure(phone.vault.sync()), "storage_full");
  assert.equal(await phone.text("note.md"), "two\n");
  storage.refuses = () => false;
  await settle(phone, world.laptop);
});

test("lost records never lead to a new key", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  assert.equal(await failure(open(world.newBrowser().platform)), "no_vault");
  const phone = await world.browser();
  assert.equal(await failure(phone.join(world.url, world.code)), "occupied");
  for (const key of ["log", "notebook", "notes/7", "texts/1", "named-blobs"]) {
    const damaged = world.newBrowser();
    for (const [name, record] of phone.storage.records) if (name !== key) damaged.storage.records.set(name, record);
    damaged.storage.refuses = () => assert.fail("opening wrote something");
    assert.equal(await failure(damaged.reopen()), "state_damaged", key);
  }
});

test("many saves leave few records, and no dead text piles up", async (context) => {
  const phone = await (await World.with(context, {})).browser();
  for (let round = 0; round < 200; round++) await phone.put(`${round % 40}.md`, `${round} ${LONG}`);
  assert.ok(phone.storage.records.size < 45 && phone.storage.size < 2.5 * 40 * LONG.length);
  assert.equal(await (await phone.reopen()).text("39.md"), `199 ${LONG}`);
});

test("live, changes go both ways unasked, and again after the connection was lost", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  phone.wire = OFFLINE;
  await phone.vault.startLive();
  await eventually(async () => (await phone.vault.status()).failure?.code === "unreachable");
  phone.wire = null;
  await eventually(async () => (await phone.vault.status()).failure === null);
  renameSync(join(world.laptop.folder, "note.md"), join(world.laptop.folder, "moved.md"));
  await world.laptop.sync();
  await eventually(() => phone.events.some((event) => event.type === "notes" && event.changed[0]?.path === "moved.md"));
  await phone.put("moved.md", "two\n");
  await eventually(async () => (await phone.vault.status()).unsent === 0);
  await world.laptop.sync();
  assert.deepEqual(world.laptop.texts(), { "moved.md": "two\n" });
});

test("search finds a text whatever its case or spelling, with paths first", async (context) => {
  const files = {
    "a.md": "one\r\nAt the CAFE\u0301 on the Straße\r\n",
    "café.md": "nothing",
    "z.md": `${"x".repeat(999)}café`,
  };
  const { vault } = await (await World.with(context, { ...files, "b.bin": "\0café" })).browser();
  const hits = await vault.search("Café");
  assert.deepEqual(
    hits.map((hit) => [hit.note.path, hit.matchesPath]),
    [
      ["café.md", true],
      ["a.md", false],
      ["z.md", false],
    ],
  );
  assert.deepEqual(hits[1]?.lines, [{ line: 2, text: "At the CAFE\u0301 on the Straße" }]);
  assert.match(hits[2]?.lines[0]?.text ?? "", /^…x{196}café$/);
  assert.equal((await vault.search("STRASSE")).length, 1);
  assert.equal((await vault.search("café", 2)).length, 2);
  assert.deepEqual([await vault.search(""), await vault.search(".*")], [[], []]);
});

test("bad paths and bases are refused, and change nothing", async (context) => {
  const phone = await (await World.with(context, { "a.md": "a", "d/b.md": "b" })).browser();
  const { vault } = phone;
  for (const path of ["", "/a", "a//b", "../a", "a\0", ".notewrap", "é".repeat(128), "a/".repeat(128).concat("a")]) {
    assert.equal(await failure(vault.create(path, "x")), "invalid_input", path);
  }
  for (const path of ["a.md", "a.md/c.md", "d"])
    assert.equal(await failure(vault.create(path, "x")), "path_taken", path);
  assert.equal(await failure(vault.rename((await phone.note("a.md")).id, "d/b.md")), "path_taken");
  assert.equal(await failure(vault.renameFolder("d", "d/e")), "invalid_input");
  assert.equal(await failure(vault.deleteFolder("e")), "not_found");
  assert.equal(await failure(vault.read("0".repeat(32))), "not_found");
  assert.equal(await failure(vault.write("{}", "x")), "invalid_input");
  assert.equal((await vault.status()).unsent, 0);
});
