import assert from "node:assert/strict";
import { test } from "node:test";
import { inspectPairingLink, joinByPairing } from "../../src/core";
import type { Applicant, Credential, PasskeyOutput, Vault } from "../../src/core/api";
import { type Entry, headerHash } from "../../src/core/format/entry";
import { formatLink, parseLink } from "../../src/core/format/link";
import { MemberKeys, sharesId } from "../../src/core/keys/member-keys";
import { newSeat } from "../../src/core/keys/roster";
import { PairingBox } from "../../src/core/members/pairing-box";
import { RelayClient, readLogPage } from "../../src/core/relay/client";
import { Transport } from "../../src/core/relay/transport";
import { loadIdentity } from "../../src/core/store/identity";
import { decode } from "../../src/core/support/binary";
import { fromHex } from "../../src/core/support/bytes";
import { encodeLogPage } from "./support/backup-relay";
import { answer, type Browser, bodyOf, eventually, failure, OFFLINE, random } from "./support/browser";
import { Linux, PASSWORD, type Run, World } from "./support/world";

function newPasskey(): PasskeyOutput {
  return { relyingPartyId: "notes.example.org", credentialId: random(16), output: random(32) };
}

async function idOf(vault: Vault, label: string): Promise<string> {
  return (await vault.members()).find((member) => member.label === label)?.id ?? assert.fail(label);
}

async function epoch(laptop: Linux): Promise<number> {
  await laptop.run("sync");
  return (await laptop.run<{ epoch: number }>("status")).epoch;
}

/** Starts to join, and resolves once the new device shows its code. */
async function apply(browser: Browser, link: string): Promise<{ shown: Applicant; joined: Promise<Browser> }> {
  const answers: Applicant[] = [];
  const onAnswered = (applicant: Applicant): void => void answers.push(applicant);
  const joined = joinByPairing(browser.platform, link, browser.name, { onAnswered }).then((vault) =>
    browser.adopt(vault),
  );
  await Promise.race([joined, eventually(() => answers.length > 0)]);
  return { shown: answers[0] ?? assert.fail("it showed no code"), joined };
}

test("a wrong credential, account or address is refused, and leaves nothing behind", async (context) => {
  const world = await World.with(context, {});
  const phone = world.newBrowser();
  const code = world.code.kind === "recovery-code" ? world.code.code : "";
  const typo = `${code.startsWith("2") ? "3" : "2"}${code.slice(1)}`;
  assert.equal(await failure(phone.join(world.url, { kind: "recovery-code", code: typo })), "invalid_input");
  assert.equal(await failure(phone.join(world.url, { kind: "passkey", ...newPasskey() })), "credential_refused");
  assert.equal(await failure(phone.join(world.url, world.code, "bob")), "credential_refused");
  assert.equal(await failure(phone.join(world.url, world.code, "a b")), "invalid_input");
  phone.wire = () => assert.fail("it used an address that is refused");
  assert.equal(await failure(phone.join("http://relay.example.org", world.code)), "insecure_relay");
  assert.equal(await failure(phone.join("https://user@relay.example.org", world.code)), "invalid_input");
  assert.equal(phone.storage.records.size, 0);
  phone.wire = null;
  await phone.join(`${world.url}/`, { kind: "recovery-code", code: code.toLowerCase().replaceAll("0", "o") }, "ADA");
});

test("a passkey that was enrolled in a browser is enough to recover, also after rotations that it missed", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  const passkey = newPasskey();
  const credential: Credential = { kind: "passkey", ...passkey };
  const password: Credential = { kind: "password", password: PASSWORD, algorithm: "pbkdf2" };
  assert.equal(await failure(phone.vault.enrolPasskey(passkey, "Key", credential)), "credential_refused");
  const member = await phone.vault.enrolPasskey(passkey, "Key", password);
  assert.deepEqual(member.credentialId, passkey.credentialId);
  await world.laptop.sync();
  const record = await world.laptop.run<{ profile: unknown }>("credential", "export", member.id);
  const profile = {
    version: 1,
    relyingPartyId: "notes.example.org",
    prfSalt: "bm90ZXdyYXAtcHJmLXYx",
    hkdfInfo: "bm90ZXdyYXAta2VrLXYx",
  };
  assert.deepEqual(record.profile, profile);
  await world.newBrowser("first").join(world.url, credential);

  await world.laptop.run("key", "rotate", ...world.credential);
  await world.laptop.send({ "note.md": "two\n" });
  await phone.vault.rotate(password);
  await phone.put("later.md", "three\n");
  await phone.vault.sync();
  assert.equal(await epoch(world.laptop), 3);
  await world.laptop.start(["credential", "test", "--password-file", "-", "--kdf", "pbkdf2"], PASSWORD).succeed();
  const found = await world.newBrowser("second").join(world.url, credential);
  assert.deepEqual(await found.texts(), { "later.md": "three\n", "note.md": "two\n" });
  assert.deepEqual(
    phone.notices.map((notice) => notice.replace(/ \(\w+\)/g, "")),
    ["The device 'first' was added with the passkey 'Key'."],
  );

  await phone.vault.revoke(member.id, credential);
  assert.equal(await failure(world.newBrowser().join(world.url, credential)), "credential_refused");
  await phone.vault.revoke(await idOf(phone.vault, "password"), world.code);
  assert.equal(
    await failure(phone.vault.revoke(await idOf(phone.vault, "recovery code"), world.code)),
    "invalid_input",
  );
});

test("a browser revokes a Linux device with one new key, although the reply is lost", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const stolen = await world.linux("stolen");
  const phone = await world.browser();
  phone.wire = async (route, _, forward) => {
    const response = await forward();
    if (route === "log/append") throw new TypeError("the connection broke");
    return response;
  };
  await phone.vault.revoke(await idOf(phone.vault, "stolen"), world.code);
  const run = stolen.start(["sync"]);
  await run.exit;
  assert.equal(JSON.parse(run.output).error.code, "revoked");
  assert.equal(await epoch(world.laptop), 2);
});

test("a browser that is revoked says so for good, and keeps its notes and unsent edits", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  await phone.put("unsent.md", "mine\n");
  await world.laptop.sync();
  await world.laptop.run("device", "revoke", (await phone.vault.status()).deviceId, ...world.credential);
  await world.laptop.send({ "note.md": "after\n" });
  assert.equal(await failure(phone.vault.sync()), "revoked");
  await phone.reopen();
  phone.wire = OFFLINE;
  assert.equal(await failure(phone.vault.sync()), "revoked");
  assert.deepEqual(await phone.texts(), { "note.md": "one\n", "unsent.md": "mine\n" });
  assert.equal(await failure(phone.vault.signOut()), "unsent_changes");
  await phone.vault.signOut({ force: true });
});

test("a change that comes while the device signs out is refused, and not wiped", async (context) => {
  const world = await World.with(context, {});
  const phone = await world.browser();
  phone.wire = OFFLINE;
  assert.equal(await failure(phone.vault.signOut()), "unreachable");
  const early = phone.vault.create("early.md", "early\n");
  const answers = new Set<string | null>();
  phone.wire = async (_route, _body, forward) => {
    answers.add(await failure(phone.vault.create("late.md", "late\n")));
    return forward();
  };
  await Promise.all([early, phone.vault.signOut()]);
  assert.deepEqual([...answers], ["busy"]);
  await world.laptop.run("sync");
  assert.deepEqual(world.laptop.texts(), { "early.md": "early\n" });
});

test("signing out sends what is unsent first, and the next change of members rotates the key", async (context) => {
  const world = await World.with(context, {});
  const [phone, tablet] = [await world.browser(), await world.browser("tablet")];
  await phone.put("last.md", "last\n");
  phone.wire = OFFLINE;
  assert.equal(await failure(phone.vault.signOut()), "unsent_changes");
  phone.wire = null;
  await phone.vault.signOut();
  assert.equal(await failure(phone.vault.list()), "cancelled");
  await tablet.vault.sync();
  assert.deepEqual(await tablet.texts(), { "last.md": "last\n" });
  assert.ok((await tablet.vault.members()).some((member) => member.hasLeft));
  await world.browser("new");
  assert.equal(await epoch(world.laptop), 2);
});

test("a link is read through the punctuation and the address around it, and not with a changed character", async () => {
  const details = { url: "https://relay.example.org", account: "ada" };
  const link = await formatLink({
    ...details,
    pin: null,
    expires: 9,
    vault: "1".repeat(64),
    sequence: 3,
    entry: "2".repeat(32),
    secret: "3".repeat(32),
  });
  for (const text of [
    link.toUpperCase(),
    `<https://notes.example.org/#${link}>.`,
    `“${link.replace(/.{40}/g, "$&\n")}”`,
  ]) {
    assert.deepEqual(await inspectPairingLink(text), { ...details, expires: 9000 });
  }
  for (const text of [
    "",
    "https://example.org",
    link.slice(0, -1),
    link.replace(/:(.)(?=\w+$)/, ":Z"),
    link.replace("pair", "invite"),
  ]) {
    assert.equal(await failure(inspectPairingLink(text)), "invalid_input", text);
  }
});

test("a browser pairs another as read-only, and the link serves once", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  const { link } = await phone.vault.offerPairing();
  const { shown, joined } = await apply(world.newBrowser("tablet"), link);
  assert.deepEqual(await phone.vault.awaitApplicant(), { ...shown, name: "tablet" });
  assert.match(shown.code, /^[0-9A-Z]{4}(-[0-9A-Z]{4}){3}$/);
  assert.equal(await failure(phone.vault.approvePairing({ kind: "passkey", ...newPasskey() })), "credential_refused");
  await phone.vault.approvePairing(world.code, { isReadOnly: true });
  const tablet = await joined;
  await world.laptop.send({ "note.md": "two\n" });
  await tablet.vault.sync();
  assert.deepEqual(await tablet.texts(), { "note.md": "two\n" });
  assert.equal(await failure(tablet.put("note.md", "three\n")), "read_only");
  assert.equal(await failure(joinByPairing(world.newBrowser().platform, link, "late")), "pairing_failed");
  await tablet.vault.signOut();
});

test("nobody is added if the user declines, the link is altered, or two devices use it", async (context) => {
  const world = await World.with(context, {});
  const phone = await world.browser();
  const tablet = world.newBrowser("tablet");
  const { link } = await phone.vault.offerPairing();
  const altered = await formatLink({ ...(await parseLink(link)), sequence: 1 });
  assert.equal(await failure(joinByPairing(tablet.platform, altered, "tablet")), "pairing_failed");
  const declined = failure((await apply(tablet, link)).joined);
  await phone.vault.cancelPairing();

  const second = (await phone.vault.offerPairing()).link;
  const contested = failure((await apply(world.newBrowser("first"), second)).joined);
  await phone.vault.awaitApplicant();
  assert.equal(await failure(joinByPairing(world.newBrowser().platform, second, "thief")), "pairing_failed");
  assert.equal(await failure(phone.vault.approvePairing(world.code)), "pairing_failed");
  assert.deepEqual([await declined, await contested], ["pairing_failed", "pairing_failed"]);
  assert.equal(tablet.storage.records.size, 0);
  assert.equal((await phone.vault.members()).length, 4);
});

test("an answer with the ID of a former member is refused", async (context) => {
  // A search of some seconds found the first two.
  const [one, twin, other] = ["659319af1075", "8373040a092d", "0"].map((start) => start.padEnd(64, "0"));
  assert.ok(one && twin && other);
  assert.deepEqual([await sharesId(one, [other, twin]), await sharesId(one, [other])], [true, false]);

  const world = await World.with(context, {});
  const phone = await world.browser();
  const old = world.newBrowser("old");
  await old.join(world.url, world.code);
  const { secret, account } = await loadIdentity(old.storage);
  const keys = await MemberKeys.derive({ kind: "device" }, fromHex(secret), account);
  await phone.vault.sync();
  await phone.vault.revoke(await idOf(phone.vault, "old"), world.code);
  const link = await parseLink((await phone.vault.offerPairing()).link);
  const box = await PairingBox.of(link);
  const client = new RelayClient(new Transport(link.url, fetch, undefined), account, keys.signing);
  await client.answerPairing(box.mailbox, await box.seal(await newSeat(keys, link.vault, "new", 0), random));
  await assert.rejects(phone.vault.awaitApplicant(), { code: "pairing_failed", message: /past or present/ });
});

test("a browser whose replies are lost until the pairing is over joins if it was added", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  for (const isAdded of [true, false]) {
    const tablet = world.newBrowser("tablet");
    let isOver = false;
    tablet.wire = async (route, body, forward) => {
      const losesReply = route === "pairing/answer" && !isOver;
      const reply = await forward();
      return losesReply ? OFFLINE(route, body, forward) : reply;
    };
    const { link } = await phone.vault.offerPairing();
    const joined = failure(joinByPairing(tablet.platform, link, "tablet").then((vault) => tablet.adopt(vault)));
    await phone.vault.awaitApplicant();
    await (isAdded ? phone.vault.approvePairing(world.code) : phone.vault.cancelPairing());
    isOver = true;
    assert.equal(await joined, isAdded ? null : "pairing_failed");
  }
});

test("an offer says whether the vault has a password, or once had one", async (context) => {
  const world = await World.with(context, {});
  const phone = await world.browser();
  const flags = async (): Promise<boolean[]> => {
    const { hasPassword, hasFormerPassword } = await phone.vault.offerPairing();
    return [hasPassword, hasFormerPassword];
  };
  assert.deepEqual(await flags(), [true, false]);
  await phone.vault.revoke(await idOf(phone.vault, "password"), world.code);
  assert.deepEqual(await flags(), [false, true]);
});

test("a browser pairs a Linux device", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const phone = await world.browser();
  const desktop = new Linux(world.directory, "desktop");
  const run = desktop.start(["join", "--link-file", "-", ...desktop.options], (await phone.vault.offerPairing()).link);
  context.after(() => run.child.kill());
  const applicant = await Promise.race([phone.vault.awaitApplicant(), run.succeed().then(() => assert.fail())]);
  assert.equal(applicant.name, "desktop");
  await phone.vault.approvePairing(world.code);
  await run.succeed();
  assert.ok(run.errors.includes(`code is ${applicant.code}`));
  assert.deepEqual(desktop.texts(), { "note.md": "one\n" });
});

test("a Linux device pairs a browser, which refuses a relay that then shows it another history", async (context) => {
  const world = await World.with(context, { "note.md": "one\n" });
  const offer = async (): Promise<{ run: Run; link: string }> => {
    const run = world.laptop.start([
      "device",
      "add",
      "--yes",
      "--web-client",
      "https://notes.example.org",
      ...world.credential,
    ]);
    context.after(() => run.child.kill());
    const shown = (): string | undefined =>
      /https:\/\/notes\.example\.org\/#notewrap:pair:\w+(?=\s)/i.exec(run.errors)?.[0];
    await eventually(() => shown() !== undefined || run.child.exitCode !== null);
    return { run, link: shown() ?? assert.fail(run.errors) };
  };
  const first = await offer();
  const { shown, joined } = await apply(world.newBrowser(), first.link);
  assert.deepEqual(await (await joined).texts(), { "note.md": "one\n" });
  assert.equal(JSON.parse(await first.run.succeed()).id, shown.memberId);
  assert.ok(first.run.errors.includes(`Code: ${shown.code}`));

  // It shows the log as it was before the link was made.
  const cheated = world.newBrowser("cheated");
  const second = await offer();
  let last: Entry | undefined;
  cheated.wire = async (route, _, forward) => {
    if (route !== "log/read") return forward();
    const page = decode(await bodyOf(await forward()), readLogPage);
    const entries = page.entries.filter(({ header }) => header.sequence <= 1);
    last ??= entries.at(-1);
    const head = { sequence: 1, hash: await headerHash(last?.header ?? assert.fail()) };
    return answer(encodeLogPage({ ...page, head, entries }));
  };
  const { joined: refused } = await apply(cheated, second.link);
  await assert.rejects(refused, { code: "relay_forked", message: /lists [0-9a-f]{12}, revoke it there/ });
  assert.equal(cheated.storage.records.size, 0);
  await second.run.succeed();
});
