import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesIn } from "../core/support/world";
import { arrives, deviceNames, prepareToJoin, stage, stepsOf } from "./support/stage";

const LOCK: string = "a lock for this browser";

/** Runs in the page. */
async function storedLock(): Promise<{ records: number; isExtractable: boolean | null }> {
  const result = <Result>(request: IDBRequest<Result>): Promise<Result> =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const database = await result(indexedDB.open("notewrap"));
  const transaction = database.transaction(["lock", "records"]);
  const lock = await result(transaction.objectStore("lock").get("current"));
  const records = await result(transaction.objectStore("records").count());
  database.close();
  return { records, isExtractable: lock?.key?.extractable ?? null };
}

/** The profile's files that have one of the words, in UTF-8 or UTF-16. */
function filesWith(profile: string, words: readonly string[]): string[] {
  const spellings = words.flatMap((word) => [word, [...word].join("\0")]);
  return filesIn(join(profile, "Default")).filter((path) => {
    const content = readFileSync(join(profile, "Default", path), "latin1");
    return spellings.some((spelling) => content.includes(spelling));
  });
}

test("what Chromium keeps", async (context) => {
  const { world, site, browser, tab: first } = await stage(context, { "marzipan.md": "quince\n" });
  const { laptop } = world;
  const step = stepsOf(context);
  let tab = first;

  await step("two tabs that join at once make one device, and see each other's typing", async () => {
    const second = await browser.tab(site.url);
    await Promise.all([prepareToJoin(tab, world), prepareToJoin(second, world)]);
    await Promise.all([tab, second].map((each) => each.run(() => document.querySelector("form")?.requestSubmit())));
    await tab.press("marzipan");
    await second.press("marzipan", "Edit");
    await second.typeAfter(null, "second\n");
    await tab.sees("second");
    await second.close();
    assert.deepEqual(await deviceNames(laptop), ["laptop", "phone"]);
  });

  await step("the browser would install it", async () => {
    assert.deepEqual(await tab.call("Page.getInstallabilityErrors"), { installabilityErrors: [] });
  });

  await step("typing goes on after the system has ended the worker", async () => {
    await tab.press("Edit");
    await browser.endWorker();
    await tab.typeAfter(null, "later\n");
    await arrives(laptop, "marzipan.md", "quince\nsecond\nlater\n");
  });

  await step("a saved edit outlasts a crash, though not in the clear, and the app starts with no network", async () => {
    await tab.until("the service worker", () => tab.run(() => navigator.serviceWorker.controller !== null));
    await tab.sees("Synced");
    await world.stopRelay();
    await tab.typeAfter(null, "gooseberry\n");
    await tab.sees("Saved here, not sent yet");
    await browser.crash(() => {
      assert.notDeepEqual(filesWith(browser.profile, ["notewrap"]), []);
      assert.deepEqual(filesWith(browser.profile, ["marzipan", "quince", "gooseberry"]), []);
    });
    await site.stop();
    tab = await browser.tab(site.url);
    await tab.press("marzipan");
    await tab.sees("gooseberry");
    await tab.sees("Offline · 1 change not sent");
  });

  await step("no script can read the storage's key, and nothing is in the simpler stores", async () => {
    assert.equal((await tab.run(storedLock)).isExtractable, false);
    assert.equal(await tab.run(() => localStorage.length + sessionStorage.length + document.cookie.length), 0);
  });

  await step("signing out asks again while an edit is unsent", async () => {
    await tab.press("Menu", "Settings", "Sign out", "Sign out");
    await tab.sees("1 change will be lost.");
    await tab.press("Cancel");
    await world.startRelay();
    await tab.run(() => dispatchEvent(new Event("online")));
    await arrives(laptop, "marzipan.md", "quince\nsecond\nlater\ngooseberry\n");
  });

  await step("a password locks the notes, and their key is then not stored", async () => {
    await tab.press("Use a password");
    await tab.fill({ lock: LOCK, "lock-again": LOCK });
    await tab.press("Set the lock", "Lock now");
    await tab.sees("Notewrap is locked");
    assert.equal((await tab.run(storedLock)).isExtractable, null);
    await tab.fill({ password: `${LOCK}?` });
    await tab.press("Unlock");
    await tab.sees("That is not the password");
    await tab.fill({ password: LOCK });
    await tab.press("Unlock");
    await tab.sees("marzipan");
  });

  await step("they lock by themselves after a quarter of an hour", async () => {
    await browser.sleep(16);
    await tab.key("Shift");
    await tab.fill({ password: LOCK });
    await tab.press("Unlock");
  });

  await step("a passkey locks them too", async () => {
    await tab.addAuthenticator();
    await tab.press("Use a passkey", "Make a new one, only for this lock", "Set the lock");
    await tab.sees("Your passkey is needed");
    await browser.endWorker();
    await tab.sees("Notewrap is locked");
    await tab.press("Unlock", "marzipan");
    await tab.sees("gooseberry");
  });

  await step("signing out leaves the vault, and wipes the storage", async () => {
    await tab.press("Menu", "Settings", "Sign out", "Sign out");
    await tab.sees("Pairing link");
    assert.deepEqual(await tab.run(storedLock), { records: 0, isExtractable: null });
    assert.deepEqual(await deviceNames(laptop), ["laptop"]);
  });

  assert.deepEqual(browser.complaints, []);
});
