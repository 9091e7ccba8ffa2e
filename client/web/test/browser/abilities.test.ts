import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ACCOUNT } from "../core/support/browser";
import { PASSWORD } from "../core/support/world";
import { arrives, confirmByCode, deviceNames, stage, stepsOf } from "./support/stage";
import { until } from "./support/waiting";

const LOCK: string = "a lock for this browser";
const NO_SHARING: string = "delete self.SharedWorker;";

/** Chromium on Linux reads no QR codes and has no camera here, so both are stand-ins. */
const SCANNER: string = `
  self.BarcodeDetector = class { detect = async (source) => [{ rawValue: "seen in " + source.constructor.name }] };
  navigator.mediaDevices.getUserMedia = async () => {
    const canvas = document.createElement("canvas");
    setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 20);
    return (self.camera = canvas.captureStream());
  };`;

test("browsers with more or less to offer", async (context) => {
  const { world, site, browser, tab } = await stage(context, { "plan.md": "one\n" });
  const { laptop } = world;
  const step = stepsOf(context);
  await tab.close();

  await step("one that lacks something is told what", async () => {
    const old = await browser.tab(site.url, "delete self.WebAssembly; delete Navigator.prototype.locks;");
    await old.sees("Notewrap cannot run here");
    assert.match(await old.text(), /WebAssembly.*\nWeb Locks\./);
    await old.close();
  });

  await step("one that reads QR codes takes a link from a picture or the camera, and lets go of that", async () => {
    const phone = await browser.tab(site.url, NO_SHARING + SCANNER);
    const shows = (link: string): Promise<boolean> =>
      phone.until(link, () =>
        phone.run((text) => document.querySelector<HTMLInputElement>("[name=link]")?.value === text, link),
      );
    await phone.press("Pairing link", "From a picture");
    await phone.chooseFile(".build/web/icon-192.png");
    await shows("seen in ImageBitmap");
    await phone.press("Scan");
    await shows("seen in HTMLVideoElement");
    assert.equal(await phone.run(() => (Reflect.get(self, "camera") as MediaStream).active), false);
    await phone.close();
  });

  await step("one that has the app takes a new version whole, once its tabs are closed", async () => {
    const change = (name: string, old: string, next: string): void =>
      writeFileSync(join(site.files, name), readFileSync(join(site.files, name), "utf8").replace(old, next));
    const old = await browser.tab(site.url, NO_SHARING);
    await old.until("the service worker", () => old.run(() => navigator.serviceWorker.controller !== null));
    const [version = ""] = await old.run(() => caches.keys());
    change("service-worker.js", version.replace("notewrap-", ""), "next");
    change("app.js", "Your notes,", "Your newer notes,");
    await old.reload();
    await old.run(async () => void (await (await navigator.serviceWorker.ready).update()));
    await old.sees("A new version is ready.");
    await old.sees("Your notes,");
    await old.close();
    const isNew = async (): Promise<boolean> => {
      const next = await browser.tab(site.url, NO_SHARING);
      await next.sees("Pairing link");
      const text = await next.text();
      await next.close();
      return text.includes("Your newer notes,");
    };
    await until("the new version", isNew);
  });

  const lone = await browser.tab(site.url, NO_SHARING);
  await step("one with no shared worker joins, by a password and with a lock", async () => {
    const password = `${PASSWORD} again`;
    await laptop.start(["password", "change", "--new-password-file", "-", ...world.credential], password).succeed();
    await lone.press("Password", "Lock the notes in this browser with a password");
    await lone.until("the site's relay", () =>
      lone.run(() => document.querySelector<HTMLInputElement>("[name=relay]")?.value),
    );
    await lone.fill({ account: ACCOUNT, password: PASSWORD, device: "phone", lock: LOCK, "lock-again": LOCK });
    await lone.press("Join");
    await lone.until("a refusal", () => lone.run(() => document.querySelector(".problem")?.textContent));
    await lone.fill({ password });
    await lone.press("Join");
    await lone.sees("Synced");
  });

  await step("a passkey with no PRF is refused", async () => {
    await lone.addAuthenticator(false);
    await lone.press("Menu", "Devices", "Add a passkey");
    await confirmByCode(lone, world, "Add");
    await lone.sees("lacks the PRF extension");
  });

  await step("with no shared worker, a second tab waits for the first", async () => {
    const second = await browser.tab(site.url, NO_SHARING);
    await second.sees("Notewrap is open elsewhere");
    await lone.close();
    await second.sees("Notewrap is locked");
    assert.deepEqual(await deviceNames(laptop), ["laptop", "phone"]);
  });

  await step("a full store is reported, and the text is saved once there is room", async () => {
    // A running Chromium goes by the room that it has found before.
    await browser.crash();
    const full = await browser.tab("about:blank");
    const origin = new URL(site.url).origin;
    await full.call("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
    await full.open(site.url);
    await full.fill({ password: LOCK });
    await full.press("Unlock", "plan", "Edit");
    await full.typeAfter(null, "two\n");
    await full.sees("Your latest typing is not saved. The browser has no room left.");
    await full.press("Menu", "Settings");
    await full.sees("This text is not saved");
    await full.call("Storage.overrideQuotaForOrigin", { origin });
    await full.press("Try again");
    await arrives(laptop, "plan.md", "one\ntwo\n");
  });

  assert.deepEqual(browser.complaints, []);
});
