// Takes a picture of every screen, at a phone's size and a desktop's. `make web-screens` runs it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Chromium, type ChromiumTab } from "./support/chromium";
import { confirmByCode, prepareToJoin, stage } from "./support/stage";

const FOLDER: string = ".build/web-screens";

const LAKE: string = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 340">
<rect width="900" height="340" fill="#f3dfbf"/><circle cx="660" cy="105" r="46" fill="#eaa95a"/>
<path d="M0 200 140 70l110 100 120-125 170 160 130-70 230 90v120H0z" fill="#8fa9a3"/>
<path d="M0 235 200 150l190 80 210-55 300 70v100H0z" fill="#527d72"/><path d="M0 250h900v90H0z" fill="#2f5d62"/>
<path d="M560 276h190M600 296h110M130 288h140" stroke="#a9cbc6" stroke-width="4" stroke-linecap="round"/></svg>`;

const WALK: string = `# Three days by the lake

![The lake at dusk](attachments/lake.png)

The hut is booked from Friday. Take the **7:42** train, and see [[Packing list]] first.

## Before we go

- [x] Book the hut
- [x] Print the map
- [ ] Mend the stove
- [ ] Check the weather on Thursday

| Day | Route | Distance |
|---|---|--:|
| Friday | Station to the hut | 11 km |
| Saturday | Around the north shore | 18 km |

> The ferry does not run after five.
`;

async function shoot(tab: ChromiumTab, name: string): Promise<void> {
  await tab.run(() => document.getElementById("toasts")?.replaceChildren());
  await tab.resize(390, 780, "dark");
  await tab.screenshot(join(FOLDER, `${name}-phone-dark.png`));
  await tab.resize(390, 780);
  await tab.screenshot(join(FOLDER, `${name}-phone.png`));
  assert.equal(await tab.run(() => document.documentElement.scrollWidth), 390, `${name} is too wide`);
  assert.deepEqual(await tab.namelessControls(), [], name);
  await tab.resize(1200, 780);
  await tab.screenshot(join(FOLDER, `${name}-desktop.png`));
}

test("every screen can be reached", async (context) => {
  const { world, site, tab, browser } = await stage(context, {
    "Journal/2026-12-30.md": "Walked to the lake and back.\n",
    "Journal/2026-12-31.md": "A quiet day.\n",
    "Recipes/Lentil soup.md": "# Lentil soup\n\nSimmer for 20 minutes.\n\nServe with bread.\n",
    "Recipes/Rye bread.md": "# Rye bread\n",
    "Work/Release plan.md": "# Release plan\n",
    "Ideas.md": "A boat for the lake.\n",
    "Old draft.md": "Nothing yet.\n",
    "Packing list.md": "- [ ] Boots\n- [ ] A towel for the lake\n",
    "Reading list.md": "# Reading list\n",
    "Lake walk.md": WALK,
    "attachments/lake.png": new Uint8Array(execFileSync("rsvg-convert", ["--width", "1800"], { input: LAKE })),
  });
  mkdirSync(FOLDER, { recursive: true });
  const visit = async (name: string, presses: string[], text: string): Promise<void> => {
    await tab.press(...presses);
    await tab.sees(text);
    await shoot(tab, name);
  };
  await tab.addAuthenticator();
  await visit("welcome", [], "Pairing link");
  await visit("link", ["Pairing link"], "Continue");
  await tab.press("Back");
  await prepareToJoin(tab, world, "Phone");
  await shoot(tab, "join");
  await visit("list", ["Join"], "Synced");
  await visit("menu", ["Menu"], "Settings");
  await visit("trash-empty", ["Trash"], "is empty");
  await tab.press("Lake walk");
  await tab.until("the picture", () => tab.run(() => document.querySelector<HTMLImageElement>(".prose img")?.complete));
  await shoot(tab, "note");
  await visit("editor", ["Edit"], "Done");
  await tab.press("Done");
  await tab.run(() => location.assign("#/"));
  await tab.fill({ search: "lake" });
  await visit("search", [], "results");
  await tab.fill({ search: "" });
  await visit("new-note", ["New note"], "Create");
  await tab.press("Cancel", "Old draft", "More", "Delete");
  await visit("trash", ["Menu", "Trash"], "Restore");

  await tab.sees("Synced");
  await world.stopRelay();
  await tab.press("Recipes", "Lentil soup", "Edit");
  await tab.typeAfter("for 2", "5 or 3");
  await visit("sync", ["Offline · 1 change not sent"], "Only in this browser");
  await tab.open("about:blank");
  await world.startRelay();
  await world.laptop.send({
    "Recipes/Lentil soup.md": "# Lentil soup\n\nSimmer for 40 minutes.\n\nServe with bread.\n",
  });
  await tab.open(site.url);
  await visit("conflicts", ["Review"], "Both versions");
  await tab.run(() => document.querySelector<HTMLElement>("main .row")?.click());
  await visit("conflict", [], "Keep both");
  await tab.press("Keep the copy");
  await tab.sees("There are no conflicts.");
  await tab.sees("Synced");
  await tab.press("Recipes", "Lentil soup", "More", "History");
  await tab.sees("Added on laptop");
  await tab.run(() => [...document.querySelectorAll("summary")].at(-1)?.click());
  await visit("history", [], "Restore this version");
  await visit("add-passkey", ["Menu", "Devices", "Add a passkey"], "Confirm with");
  await confirmByCode(tab, world, "Add");
  await visit("devices", [], "Passkey on localhost");
  await visit("pairing", ["Pair a device"], "Waiting for");

  const other = await Chromium.start(context);
  const tablet = await other.tab(
    await tab.run(() => document.querySelector<HTMLInputElement>("[name=link]")?.value ?? ""),
  );
  await tablet.press("Lock the notes in this browser with a password");
  await shoot(tablet, "confirm-link");
  await tablet.press("Lock the notes in this browser with a password", "Join");
  await tablet.sees("approve it there");
  await shoot(tablet, "joining");
  await visit("approval", [], "asks to join");
  await tab.press("Approve");
  await tablet.press("attachments", "lake.png");
  await tablet.sees("Download");
  await shoot(tablet, "attachment");
  const old = await other.tab(site.url, "delete self.WebAssembly;");
  await old.sees("cannot run here");
  await shoot(old, "lacking");

  await visit("settings", ["Menu", "Settings"], "Sign out");
  await visit("locked", ["Use a passkey", "Set the lock", "Lock now"], "is locked");
  assert.deepEqual(browser.complaints, []);
});
