import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { unzip } from "../support/unzip";
import { arrives, joinByCode, stage, stepsOf } from "./support/stage";
import { until } from "./support/waiting";

const LOCK: string = "a lock for this browser";
/** While `isFailing` is set, the page's saves fail. */
const FAILING_SAVES: string = `{
  const post = MessagePort.prototype.postMessage;
  MessagePort.prototype.postMessage = function (call) {
    post.call(this, self.isFailing && call.method === "write" ? { ...call, values: ["", ""] } : call);
  };
}`;
const INSTALLED: string = `
  self.matchMedia = (query) => ({ matches: query.includes("standalone") });
  navigator.storage.persist = async () => (self.hasAsked = true);`;

/** Runs in the page. Deletes a record, and counts the rest. */
async function recordsWithout(name: string): Promise<number> {
  const result = <Result>(request: IDBRequest<Result>): Promise<Result> =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const database = await result(indexedDB.open("notewrap"));
  const records = database.transaction("records", "readwrite").objectStore("records");
  records.delete(name);
  const count = await result(records.count());
  database.close();
  return count;
}

test("what is only in the browser", async (context) => {
  const files = { "plan.md": "one\r\n", "far.bin": Uint8Array.of(0, 1, 2) };
  const { world, site, browser, tab: first } = await stage(context, files);
  const { laptop } = world;
  const step = stepsOf(context);
  await first.close();
  const tab = await browser.tab(site.url, FAILING_SAVES);
  await tab.resize(390, 780);
  await joinByCode(tab, world);
  await tab.press("Menu", "Settings", "Use a password");
  await tab.fill({ lock: LOCK, "lock-again": LOCK });
  await tab.press("Set the lock");
  await tab.sees("Your password is needed");

  const failSaves = (isFailing: boolean): Promise<unknown> =>
    tab.run((value) => Reflect.set(self, "isFailing", value), isFailing);
  const texts = (): Promise<string[]> =>
    tab.run(() => [...document.querySelectorAll("textarea")].map((field) => field.value));
  const typeInVain = async (text: string): Promise<void> => {
    await failSaves(true);
    await tab.press("Back", "plan", "Edit");
    await tab.typeAfter(null, text);
    await tab.sees("Your latest typing is not saved.");
  };
  const fallAsleep = async (): Promise<void> => {
    await browser.sleep(16);
    await tab.key("Shift");
    await tab.sees("Notewrap is locked");
  };
  const unlock = async (): Promise<void> => {
    await tab.fill({ password: LOCK });
    await tab.press("Unlock");
  };

  await step("typing that a lock cuts off is not shown over it, and is saved once it opens", async () => {
    await typeInVain("two\n");
    await fallAsleep();
    await failSaves(false);
    await tab.fill({ password: `${LOCK}?` });
    await tab.press("Unlock");
    await tab.sees("That is not the password");
    assert.deepEqual(await texts(), []);
    await unlock();
    await tab.sees("What you last typed is now saved in “plan”.");
    await arrives(laptop, "plan.md", "one\r\ntwo\r\n");
  });

  await step("an unsaved text comes back if the browser closes its dialog", async () => {
    await typeInVain("three\n");
    await tab.press("Back");
    await tab.sees("This text is not saved");
    await tab.run(() => document.querySelector("dialog")?.close());
    await failSaves(false);
    await tab.press("Try again");
    await arrives(laptop, "plan.md", "one\r\ntwo\r\nthree\r\n");
  });

  await step("typing with no keys, as by dictation, puts off the lock", async () => {
    await tab.press("plan", "Edit");
    for (const word of ["four", "\n"]) {
      await browser.sleep(10);
      await tab.typeAfter(null, word);
      await tab.until("the save", async () => (await tab.text()).includes("Saved"));
    }
    await tab.key("Shift");
    await arrives(laptop, "plan.md", "one\r\ntwo\r\nthree\r\nfour\r\n");
    await tab.press("Done");
  });

  await step("an installed app asks the browser to keep its storage", async () => {
    const app = await browser.tab(site.url, INSTALLED);
    await app.until("the question", () => app.run(() => "hasAsked" in self));
    await app.close();
  });

  await step("after a fork the notes can be downloaded, and signing out says so first", async () => {
    const backup = await world.backUpRelay();
    await tab.press("Edit");
    await tab.typeAfter(null, "only here\n");
    await tab.until("the edit to be sent", () =>
      tab.run(() => document.querySelector(".view .bar small")?.textContent === "Saved"),
    );
    await tab.open("about:blank");
    await browser.crash();
    await world.restoreRelay(backup);
    await laptop.send({ "plan.md": "another history\n" });
    const phone = await browser.tab(site.url);
    await phone.resize(390, 780);
    await phone.call("Page.setDownloadBehavior", { behavior: "allow", downloadPath: world.directory });
    await phone.fill({ password: LOCK });
    await phone.press("Unlock", "Details");
    await phone.sees("Download all notes");
    await phone.press("Back", "Menu", "Settings", "Sign out", "Sign out");
    await phone.sees("download the notes first");
    await phone.press("Download all notes");
    await phone.sees("It lacks 1 file");
    const archive = await until("the download", () => readFileSync(join(world.directory, "notes.zip")));
    assert.deepEqual(unzip(archive), { "plan.md": "one\r\ntwo\r\nthree\r\nfour\r\nonly here\r\n" });
    await phone.press("Cancel", "Lock now");
    await phone.close();
  });

  await step("a storage that has lost the device's record is not erased unasked", async () => {
    const phone = await browser.tab(site.url);
    await phone.sees("Notewrap is locked");
    const count = await phone.run(recordsWithout, "device");
    await phone.fill({ password: LOCK });
    await phone.press("Unlock");
    await phone.sees("The notes did not open");
    assert.equal(await phone.run(recordsWithout, "device"), count);
  });

  assert.deepEqual(browser.complaints, []);
});
