// The lies of Tests/NotewrapEngineTests/LyingRelayTests.swift, told about the real relay's answers.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Bytes, ErrorCode } from "../../src/core/api";
import { hashOf } from "../../src/core/crypto/primitives";
import { beginChain } from "../../src/core/format/chain";
import { type Entry, headerHash, readEntry, signEntry, ZERO_HASH } from "../../src/core/format/entry";
import { type PasswordParameters, readPasswords, writePasswords } from "../../src/core/format/keyring";
import { signKeyring } from "../../src/core/keys/keyring-signer";
import { MemberKeys } from "../../src/core/keys/member-keys";
import { newSeat, type Roster } from "../../src/core/keys/roster";
import { Sealer } from "../../src/core/keys/sealer";
import type { VerifiedLog } from "../../src/core/log/verified-log";
import { type LogPage, readLogPage } from "../../src/core/relay/client";
import { decode, Reader, Writer } from "../../src/core/support/binary";
import { concat, EMPTY, fromHex, hex } from "../../src/core/support/bytes";
import { encodeLogPage } from "./support/backup-relay";
import { ACCOUNT, answer, type Browser, bodyOf, failure, random, refusal, type Wire } from "./support/browser";
import { Insider } from "./support/insider";
import { PASSWORD, World } from "./support/world";

let world: World;
/** It has three entries to catch up on, two of them with a blob. Each test takes a copy. */
let behind: Browser;
const cleanUps: (() => unknown)[] = [];

function bulk(): string {
  return Array.from({ length: 20 }, () => hex(random(1000))).join("\n");
}

before(async () => {
  world = await World.with({ after: (action) => cleanUps.push(action) }, { "note.md": "one\n" });
  behind = await world.browser();
  for (const files of [{ "note.md": "two\n" }, { "x.md": bulk() }, { "y.md": bulk() }] as Record<string, string>[]) {
    await world.laptop.send(files);
  }
});

after(async () => {
  for (const action of cleanUps) await action();
});

function lieOn(wanted: string, alter: (reply: Bytes) => Bytes | Promise<Bytes>): Wire {
  return async (route, _, forward) =>
    route === wanted ? answer(await alter(await bodyOf(await forward()))) : forward();
}

function lieAboutLog(alter: (page: LogPage) => Partial<LogPage> | Promise<Partial<LogPage>>): Wire {
  return lieOn("log/read", async (reply) => {
    const page = decode(reply, readLogPage);
    return encodeLogPage({ ...page, ...(await alter(page)) });
  });
}

/** The lie is refused and changes no note, and the device catches up once the relay tells the truth. */
async function expectCaught(
  lie: Wire,
  code: ErrorCode = "relay_damaged",
  from: Browser = behind,
  home: World = world,
): Promise<void> {
  const phone = home.keep(await from.clone());
  const before = await phone.texts();
  phone.wire = lie;
  assert.equal(await failure(phone.vault.sync()), code);
  assert.equal((await phone.vault.status()).failure?.code, code);
  assert.deepEqual(await phone.texts(), before);
  phone.wire = null;
  await phone.vault.sync();
  assert.deepEqual(await phone.texts(), home.laptop.texts());
}

async function expectNoJoin(lie: Wire, credential = world.code): Promise<void> {
  const newcomer = world.newBrowser();
  newcomer.wire = lie;
  assert.equal(await failure(newcomer.join(world.url, credential)), "relay_damaged");
  assert.equal(newcomer.storage.records.size, 0);
}

/** The log as a device that is up to date has it. */
async function insideView(browser: Browser = behind): Promise<VerifiedLog> {
  return (await Insider.of(browser)).log;
}

function forger(): Promise<MemberKeys> {
  return MemberKeys.derive({ kind: "recovery-code", kdf: { algorithm: "recovery-code" } }, random(32), ACCOUNT);
}

async function endingWith(entries: readonly Entry[], last: Entry): Promise<Partial<LogPage>> {
  return { entries: [...entries, last], head: { sequence: last.header.sequence, hash: await headerHash(last.header) } };
}

function replacing(bytes: Bytes, old: Bytes, replacement: Bytes): Bytes {
  const place = bytes.findIndex((_, start) => old.every((byte, offset) => bytes[start + offset] === byte));
  assert.ok(place >= 0);
  return concat([bytes.subarray(0, place), replacement, bytes.subarray(place + old.length)]);
}

function withHeader(encoded: Bytes, body: Bytes | null): Entry {
  return { header: decode(concat([encoded, Uint8Array.of(0)]), readEntry).header, body };
}

function flipped(bytes: Bytes, place: number): Bytes {
  return bytes.map((byte, index) => (index === place ? byte ^ 1 : byte));
}

test("an altered body is caught", () =>
  expectCaught(
    lieAboutLog(({ entries }) => ({
      entries: entries.map((entry, place) =>
        place === 1 ? { ...entry, body: flipped(entry.body ?? EMPTY, 70) } : entry,
      ),
    })),
  ));

test("every altered byte of a header is caught", async () => {
  const phone = world.keep(await behind.clone());
  for (let place = 0, size = 1; place < size; place++) {
    phone.wire = lieOn("log/read", (reply) => {
      const encoded = decode(reply, readLogPage).entries.at(-1)?.header.encoded ?? EMPTY;
      size = encoded.length;
      return replacing(reply, encoded, flipped(encoded, place));
    });
    // The first byte is the version, and this makes it a later one.
    assert.equal(await failure(phone.vault.sync()), place === 0 ? "newer_format" : "relay_damaged", `byte ${place}`);
  }
  assert.deepEqual(await phone.texts(), { "note.md": "one\n" });
});

test("a dropped entry is caught", () =>
  expectCaught(lieAboutLog(({ entries }) => ({ entries: entries.toSpliced(1, 1) }))));

test("a withheld body is caught", async () => {
  const withheld = (await insideView()).chain.head.sequence - 1;
  const strip = (entry: Entry): Entry => (entry.header.sequence === withheld ? { ...entry, body: null } : entry);
  await expectCaught(lieAboutLog(({ entries }) => ({ entries: entries.map(strip) })));
});

test("reordered entries are caught", () =>
  expectCaught(lieAboutLog(({ entries }) => ({ entries: [...entries.slice(0, 1), ...entries.slice(1).reverse()] }))));

test("a replayed entry is caught", () =>
  expectCaught(
    lieAboutLog(({ entries, head }) => {
      const { header, body } = entries[0] ?? assert.fail();
      const place = (sequence: number, previous: string): Bytes => new Writer().number(sequence).hex(previous).result;
      const encoded = replacing(
        header.encoded,
        place(header.sequence, header.previous),
        place(head.sequence + 1, head.hash),
      );
      return endingWith(entries, withHeader(encoded, body));
    }),
  ));

test("swapped blobs are caught", async () => {
  let first: Bytes | undefined;
  await expectCaught(
    lieOn("blobs/download", (reply) => {
      first ??= reply;
      return first;
    }),
  );
});

test("empty downloads without end are caught", () => expectCaught(lieOn("blobs/download", () => Uint8Array.of(0))));

test("pages without end are caught", () =>
  expectCaught(lieAboutLog(() => ({ head: { sequence: 2 ** 40, hash: ZERO_HASH } }))));

test("an answer without end is caught", () =>
  expectCaught(
    async () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) })),
  ));

test("a page that is no relay's counts as no connection", () =>
  expectCaught(async () => new Response("<html>Sign in to the network</html>"), "unreachable"));

test("an entry of a newer version asks for an upgrade, and changes nothing", () =>
  expectCaught(
    lieOn("log/read", (reply) => {
      const encoded = decode(reply, readLogPage).entries[0]?.header.encoded ?? EMPTY;
      return replacing(reply, encoded, concat([Uint8Array.of(3), encoded.subarray(1)]));
    }),
    "newer_format",
  ));

test("a revocation that was never signed is caught", () =>
  expectCaught(lieOn("login", (reply) => flipped(reply, reply.length - 1))));

test("an added member is caught", async () => {
  const log = await insideView();
  const intruder = await forger();
  const roster = await log.roster();
  const seats = [...roster.seats, await newSeat(intruder, log.chain.vault, "relay", 0)];
  const signing = { after: log.chain, signer: intruder, present: [], held: new Map() };
  const { entry, slots } = await signKeyring({ ...roster, seats }, signing, behind.platform);
  await expectCaught(lieAboutLog(async ({ entries }) => ({ ...(await endingWith(entries, entry)), slots })));
});

// The relay knows every member's signing key, and so can list the owner's in a vault whose key it chose.
test("a vault under the relay's own key is caught", async () => {
  const signer = await forger();
  const start = { sequence: -1, hash: ZERO_HASH };
  const draft = { kind: "genesis", writeId: hex(random(16)), body: EMPTY, blobs: [] } as const;
  const genesis = await signEntry(draft, { head: start, keyringEntry: start }, signer.signing);
  const { chain } = await beginChain(genesis);
  const real = await (await insideView()).roster();
  const roster: Roster = {
    ...real,
    seats: [...real.seats, await newSeat(signer, chain.vault, "relay", 0)],
    sealer: new Sealer(chain.vault, 1, random(32), behind.platform),
  };
  const { entry, slots } = await signKeyring(
    roster,
    { after: chain, signer, present: [], held: new Map() },
    behind.platform,
  );
  await expectNoJoin(lieAboutLog(async () => ({ vault: chain.vault, ...(await endingWith([genesis], entry)), slots })));
});

test("a slot with the relay's own key is caught", async () => {
  const log = await insideView();
  const roster = await log.roster();
  const signing = { after: log.chain, signer: await forger(), present: [], held: new Map() };
  const { slots } = await signKeyring(
    { ...roster, sealer: roster.sealer.sibling(1, random(32)) },
    signing,
    behind.platform,
  );
  const own = slots[roster.seats.findIndex((seat) => seat.key === log.device.key)] ?? EMPTY;
  assert.equal(
    await failure(log.device.open(own, log.chain.keyring, log.chain.vault, behind.platform)),
    "relay_damaged",
  );
  await expectNoJoin(lieAboutLog(() => ({ slots })));
});

test("a withheld slot of another member is reported", async (context) => {
  const home = await World.with(context, {});
  const phone = await home.browser();
  const withheld = (await phone.vault.members()).findIndex((member) => member.kind === "password");
  await home.laptop.run("key", "rotate", ...home.credential);
  phone.wire = lieAboutLog(({ slots }) => ({ slots: slots.toSpliced(withheld, 1) }));
  await phone.vault.sync();
  assert.match(phone.notices.join(), /wrapped key for the password .* is missing or altered/);
});

test("lowered or inflated password costs are refused", async () => {
  const lies: Partial<PasswordParameters>[] = [
    { memoryKiB: 8 },
    { memoryKiB: 2 ** 30 },
    { passes: 1 },
    { passes: 2 ** 30 },
    { lanes: 1 },
    { pbkdf2Rounds: 1000 },
    { pbkdf2Rounds: 2 ** 40 },
  ];
  for (const costs of lies) {
    const lie = lieOn("login/challenge", (reply) => {
      const reader = new Reader(reply);
      const writer = new Writer().bytes(reader.bytes());
      writePasswords(writer, { ...readPasswords(reader), ...costs });
      return writer.result;
    });
    await expectNoJoin(lie, {
      kind: "password",
      password: PASSWORD,
      algorithm: costs.pbkdf2Rounds ? "pbkdf2" : "argon2id",
    });
  }
});

for (const code of ["head_moved", "missing_blobs", "bad_token"]) {
  test(`${code} without end is given up on`, async () => {
    const phone = world.keep(await behind.clone());
    await phone.put("kept.md", "kept");
    phone.wire = async (route, _, forward) => (route === "log/append" ? refusal(code) : forward());
    assert.equal(await failure(phone.vault.sync()), "busy");
    assert.equal((await phone.vault.status()).unsent, 1);
  });
}

test("another vault is caught", async (context) => {
  const other = await World.with(context, { "note.md": "foreign" });
  const foreigner = other.newBrowser();
  const pages: Bytes[] = [];
  foreigner.wire = lieOn("log/read", (reply) => pages[pages.push(reply) - 1] ?? reply);
  await foreigner.join(other.url, other.code);
  const whole = decode(pages[0] ?? EMPTY, readLogPage);
  const lie: Wire = async (route, body, forward) =>
    route === "log/read"
      ? answer(encodeLogPage({ ...whole, entries: whole.entries.slice(new Reader(body).number()) }))
      : forward();
  await expectNoJoin(lie);
  await expectCaught(lie, "relay_forked");
});

test("swapped slots and a substituted public key are caught", async (context) => {
  const home = await World.with(context, { "note.md": "one\n" });
  const phone = await home.browser();
  const log = await insideView(phone);
  await home.laptop.run("key", "rotate", ...home.credential);
  await expectCaught(
    lieAboutLog(() => ({ slots: [...log.slots.values()] })),
    "relay_damaged",
    phone,
    home,
  );

  const substitute = lieAboutLog(async ({ entries }) => {
    const { header, body } = entries[0] ?? assert.fail();
    const forged = replacing(body ?? EMPTY, fromHex(log.device.key), fromHex((await forger()).key));
    const encoded = replacing(header.encoded, fromHex(header.bodyHash), fromHex(await hashOf(forged)));
    return endingWith([], withHeader(encoded, forged));
  });
  await expectCaught(substitute, "relay_damaged", phone, home);
});

test("a revocation cannot be hidden from a device that saw it", async (context) => {
  const home = await World.with(context, { "note.md": "one\n" });
  const phone = await home.browser();
  const backup = await home.backUpRelay();
  const stolen = (await phone.vault.members()).find((member) => member.label === "laptop") ?? assert.fail();
  await phone.vault.revoke(stolen.id, home.code);
  await home.restoreRelay(backup);
  await phone.reopen();
  await phone.put("secret.md", "after the revocation");
  const routes = new Set<string>();
  phone.wire = (route, _, forward) => {
    routes.add(route);
    return forward();
  };
  assert.equal(await failure(phone.vault.sync()), "relay_forked");
  assert.equal(await failure(phone.vault.rotate(home.code)), "relay_forked");
  assert.deepEqual([...routes].sort(), ["log/read", "login", "login/challenge"]);
  assert.ok(!(await phone.vault.members()).some((member) => member.id === stolen.id));
});

test("two histories show in the fingerprints, and cannot be joined unnoticed", async (context) => {
  const home = await World.with(context, { "note.md": "one\n" });
  const phone = await home.browser();
  await home.laptop.sync();
  const fingerprints = async (): Promise<string[]> => [
    (await phone.vault.status()).fingerprint,
    (await home.laptop.run<{ fingerprint: string }>("status")).fingerprint,
  ];
  assert.equal(new Set(await fingerprints()).size, 1);
  const shared = await home.backUpRelay();
  await phone.put("note.md", "for the phone");
  await phone.vault.sync();
  await home.restoreRelay(shared);
  for (const text of ["for the laptop", "and longer"]) {
    await home.laptop.send({ "note.md": text });
    assert.equal(new Set(await fingerprints()).size, 2);
    assert.equal(await failure(phone.vault.sync()), "relay_forked");
  }
  assert.equal((await phone.vault.status()).needsLinux?.job, "repair");
  assert.deepEqual(await phone.texts(), { "note.md": "for the phone" });
});
