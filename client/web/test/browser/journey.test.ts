import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ACCOUNT } from "../core/support/browser";
import { Linux, PASSWORD, World } from "../core/support/world";
import { FirefoxTab } from "./support/firefox";
import { Site } from "./support/site";
import { arrives, confirmByCode, deviceNames, joinByCode, stage, stepsOf } from "./support/stage";
import { until } from "./support/waiting";

test("in Chromium, from pairing to the loss of every device and back", async (context) => {
  const { world, site, browser, tab } = await stage(context, { "plan.md": "one\n\ntwo\n\nthree\n" });
  const { laptop } = world;
  const step = stepsOf(context);
  const merged = "one phone\n\ntwo\n\nthree laptop\n";
  await tab.addAuthenticator();

  await step("a pairing link joins, and leaves the address at once", async () => {
    const file = join(world.directory, "link");
    const adding = laptop.start(["device", "add", "--yes", "--link-file", file, ...world.credential]);
    context.after(() => adding.child.kill());
    await tab.sees("Pairing link");
    await tab.open(`${site.url}#${await until("the link", () => readFileSync(file, "utf8").trim())}`);
    await tab.sees("Join this vault?");
    assert.equal(await tab.run(() => location.hash), "#/");
    await tab.fill({ device: "phone" });
    await tab.press("Join");
    await adding.succeed();
    await tab.sees("Synced");
    assert.deepEqual(await deviceNames(laptop), ["laptop", "phone"]);
  });

  await step("edits that both sides made offline are merged, also in the open editor", async () => {
    await world.stopRelay();
    await tab.press("plan", "Edit");
    await tab.typeAfter("one", " phone");
    await tab.sees("Offline · 1 change not sent");
    laptop.write("plan.md", "one\n\ntwo\n\nthree laptop\n");
    await world.startRelay();
    await tab.run(() => dispatchEvent(new Event("online")));
    await arrives(laptop, "plan.md", merged);
    await tab.until("the merged text", async () => (await tab.editorText()) === merged);
    assert.equal(await tab.run(() => document.querySelector("textarea")?.selectionStart), "one phone".length);
  });

  await step("each side follows the other's new key", async () => {
    await laptop.run("key", "rotate", ...world.credential);
    await laptop.send({ "after.md": "sealed under the second key\n" });
    await tab.press("after");
    await tab.sees("sealed under the second key");
    await tab.press("Menu", "Devices", "Change the key");
    await confirmByCode(tab, world, "Change");
    await tab.sees("The vault has a new key.");
    await tab.press("after", "Edit");
    await tab.typeAfter(null, "and the third");
    await arrives(laptop, "after.md", "sealed under the second key\nand the third");
  });

  await step("the browser revokes a Linux device", async () => {
    const desk = await world.linux("desk");
    await tab.press("Menu", "Devices", "Revoke desk");
    await confirmByCode(tab, world, "Revoke");
    await tab.sees("desk is out of the vault.");
    assert.equal(JSON.parse(await failure(desk, "sync")).error.code, "revoked");
  });

  await step("a passkey is made once, even if the credential is mistyped", async () => {
    await tab.press("Add a passkey", "Password");
    await tab.fill({ password: "not the password" });
    await tab.press("Add");
    await tab.until("a refusal", () => tab.run(() => document.querySelector("dialog .problem")?.textContent));
    await tab.fill({ password: PASSWORD });
    await tab.press("It was set with --kdf pbkdf2", "Add");
    await tab.sees("The passkey now opens the vault.");
    assert.deepEqual(await tab.passkeyNames(), [`${ACCOUNT} (${world.url})`]);
  });

  await step("the browser notices that it was revoked, and can still read", async () => {
    await laptop.sync();
    await laptop.run("device", "revoke", "phone", ...world.credential);
    await tab.sees("This browser was revoked");
    await tab.press("plan");
    await tab.sees("three laptop");
    assert.doesNotMatch(await tab.text(), /Edit|New note/);
  });

  await step("with every device lost, the passkey alone brings the notes back", async () => {
    await laptop.run("logout");
    await tab.clearSiteData();
    await tab.sees("The browser has cleared Notewrap’s storage.");
    await tab.press("Passkey");
    await tab.fill({ relay: world.url, account: ACCOUNT, device: "new phone" });
    await tab.press("Join", "plan");
    await tab.sees("three laptop");
  });

  await step("that passkey pairs a Linux device, by the browser's QR code", async () => {
    const picture = join(world.directory, "code.png");
    await tab.press("Menu", "Devices", "Pair a device");
    await tab.sees("Waiting for the other device");
    await tab.sees("This vault has a password");
    await tab.screenshot(picture);
    const link = new TextDecoder().decode(execFileSync("zbarimg", ["--quiet", "--raw", "--nodbus", picture]));
    const fresh = new Linux(world.directory, "fresh");
    const joining = fresh.start(["join", "--link-file", "-", ...fresh.options], link);
    context.after(() => joining.child.kill());
    await tab.sees("fresh asks to join");
    const shown = await tab.run(() => document.querySelector(".pairing-code")?.textContent);
    assert.equal(shown, await until("the command's code", () => /code is ([\w-]{19})/.exec(joining.errors)?.[1]));
    await tab.press("Approve");
    await joining.succeed();
    assert.equal(fresh.text("plan.md"), merged);
  });

  assert.deepEqual(browser.complaints, []);
});

async function failure(device: Linux, ...words: string[]): Promise<string> {
  const run = device.start(words);
  assert.notEqual(await run.exit, 0);
  return run.output;
}

test("in Firefox, a recovery code joins, and edits travel both ways", async (context) => {
  const [world, tab] = await Promise.all([
    World.with(context, { "plan.md": "one\n\ntwo\n" }),
    FirefoxTab.start(context),
  ]);
  const site = await Site.start(context, world.url);
  await tab.open(`http://127.0.0.1:${site.port}/`);
  await joinByCode(tab, world);
  await tab.press("plan", "Edit");
  await tab.typeAfter("one", " fox");
  await arrives(world.laptop, "plan.md", "one fox\n\ntwo\n");
  await world.laptop.send({ "plan.md": "one fox\n\ntwo laptop\n" });
  await tab.until("the laptop's edit", async () => (await tab.editorText()) === "one fox\n\ntwo laptop\n");
  await tab.reload();
  await tab.sees("two laptop");
});
