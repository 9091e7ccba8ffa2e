import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Bystander } from "./support/site";
import { arrives, joinByCode, stage, stepsOf } from "./support/stage";
import { until } from "./support/waiting";

const LATIN_1: Uint8Array<ArrayBuffer> = new Uint8Array([0x63, 0x61, 0x66, 0xe9, 0x0d, 0x0a]);
const PHOTO: string = ".build/web/icon-192.png";

test("notes in Chromium", async (context) => {
  const bystander = new Bystander();
  const elsewhere = `http://127.0.0.1:${await bystander.listen()}`;
  context.after(() => bystander.close());
  const script = "window.hasRun = true";
  const { world, browser, tab } = await stage(context, {
    "markup.md": [
      `<script>${script}</script> <img src="${elsewhere}/a" onerror="${script}"> <iframe src="${elsewhere}/b"></iframe>`,
      `[one](javascript:${encodeURIComponent(script)}) [two](JaVa&#x09;Script:1) [three](data:text/html,x) [[javascript:1]]`,
      `[four](//127.0.0.1/c) [five](blob:x) [six](${elsewhere}/d) ![far](${elsewhere}/e.png) ![[drawing.svg]] ![](page.html)`,
    ].join("\n\n"),
    "drawing.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="${script}">
      <script>${script}</script><image href="${elsewhere}/f.png" width="9" height="9"/></svg>`,
    "page.html": `<script>${script}</script><img src="${elsewhere}/g.png">`,
    "<img src=x onerror=hasRun=1>.md": "a strange name\n",
    "old.md": LATIN_1,
    "windows.md": "\ufeff---\r\ntags: a\r\n---\r\n- [ ] milk\r\n- [ ] tea\n\r\nSee [[soup#Method|the soup]].\r\n",
    "food/soup.md": "# Soup\n\n## Method\n\nSimmer gently.\n",
    "clash.md": "Meet at noon.\n",
  });
  const { laptop } = world;
  const step = stepsOf(context);
  await joinByCode(tab, world);

  await step("nothing in a note, a name or an attachment runs, or loads from another host", async () => {
    await tab.press("markup");
    await tab.until("the drawing", () =>
      tab.run(() => document.querySelector<HTMLImageElement>(".prose img")?.naturalWidth),
    );
    const found = await tab.run(() => ({
      tags: [...new Set([...document.querySelectorAll(".prose *")].map((element) => element.localName))].sort(),
      links: [...document.querySelectorAll(".prose a")].map((link) => link.getAttribute("href") ?? ""),
      pictures: [...document.querySelectorAll<HTMLImageElement>(".prose img")].map(({ src }) => src.slice(0, 5)),
    }));
    assert.deepEqual(found.tags, ["a", "img", "p", "path", "span", "svg"]);
    const strange = found.links.filter((link) => !link.startsWith("#/note/") && !link.startsWith(elsewhere));
    assert.deepEqual(strange, []);
    assert.deepEqual(found.pictures, ["data:"], "An SVG never has an address in the app's origin.");
    await tab.press("page.html");
    await tab.sees(`<script>${script}</script><img`);
    await tab.press("drawing.svg");
    await tab.sees("Download");
    await tab.press("<img src=x onerror=hasRun=1>");
    await tab.sees("a strange name");
    assert.equal(await tab.run(() => "hasRun" in window), false);
    assert.deepEqual(bystander.requests, []);
  });

  await step("a note that is not UTF-8 cannot be edited, and keeps its bytes through a rename", async () => {
    await tab.press("old");
    await tab.sees("not UTF-8");
    assert.equal(await tab.editorText(), null);
    await tab.press("More", "Rename or move");
    await tab.fill({ name: "older.md" });
    await tab.press("Rename");
    await arrives(laptop, "old.md", undefined);
    assert.deepEqual(new Uint8Array(readFileSync(join(laptop.folder, "older.md"))), LATIN_1);
  });

  await step("ticking and typing keep the byte order mark and each line's ending", async () => {
    await tab.press("windows", "tea", "Edit");
    await tab.typeAfter("milk", "\n- [ ] eggs");
    const expected =
      "\ufeff---\r\ntags: a\r\n---\r\n- [ ] milk\r\n- [ ] eggs\r\n- [x] tea\n\r\nSee [[soup#Method|the soup]].\r\n";
    await arrives(laptop, "windows.md", expected);
  });

  await step("a wiki link and the search find a note in another folder", async () => {
    await tab.press("Done", "the soup");
    await tab.sees("Simmer gently.");
    await tab.fill({ search: "SIMMER" });
    await tab.sees("1 result");
    await tab.fill({ search: "" });
  });

  await step("a new note takes a photo", async () => {
    await tab.press("food", "New note");
    await tab.fill({ name: "pie" });
    await tab.press("Create");
    await tab.typeAfter(null, "Baked.");
    await tab.press("Add a photo");
    await tab.chooseFile(PHOTO);
    await arrives(laptop, "food/pie.md", "Baked.\n![](attachments/icon-192.png)\n");
    const sent = await until("the photo", () =>
      laptop.sync().then(() => readFileSync(join(laptop.folder, "food/attachments/icon-192.png"))),
    );
    assert.deepEqual(sent, readFileSync(PHOTO));
    await tab.press("Done");
    await tab.until("the photo", () =>
      tab.run(() => document.querySelector<HTMLImageElement>(".prose img")?.naturalWidth === 192),
    );
  });

  await step("a deleted note comes back from the trash", async () => {
    await tab.press("soup", "More", "Delete");
    await arrives(laptop, "food/soup.md", undefined);
    await tab.press("Menu", "Trash", "Restore food/soup.md");
    await arrives(laptop, "food/soup.md", "# Soup\n\n## Method\n\nSimmer gently.\n");
  });

  await step("a conflict shows both texts, and history undoes the choice", async () => {
    await tab.press("Up one folder", "clash");
    laptop.write("clash.md", "Meet at dawn.\n");
    await tab.press("Edit");
    await tab.typeAfter("noon", "day");
    await tab.until("the edit to be sent", () =>
      tab.run(() => document.querySelector(".bar small")?.textContent === "Saved"),
    );
    await laptop.run("sync");
    await tab.press("Review");
    await tab.until("the conflict", () =>
      tab.run(
        () =>
          document.querySelector<HTMLElement>("main .row")?.click() === undefined &&
          location.hash.startsWith("#/conflict/"),
      ),
    );
    await tab.sees("Meet at noonday.\nMeet at dawn.");
    await tab.press("Keep the copy");
    await arrives(laptop, "clash.md", "Meet at dawn.\n");
    await tab.sees("Synced");
    await tab.press("clash", "More", "History");
    await tab.sees("Added on laptop");
    await tab.run(() => [...document.querySelectorAll("summary")].at(-1)?.click());
    await tab.press("Restore this version");
    await arrives(laptop, "clash.md", "Meet at noon.\n");
  });

  await step("a note is found, edited and made by keyboard alone", async () => {
    await tab.key("Ctrl+k");
    await tab.type("baked");
    await tab.sees("1 result");
    await tab.key("ArrowDown", "Enter");
    await tab.until("the note", () => tab.run(() => document.querySelector(".prose")?.textContent?.includes("Baked")));
    await tab.key("Ctrl+e");
    await tab.type("Eaten.");
    await tab.key("Escape", "Alt+n");
    await tab.type("keys");
    await tab.key("Enter");
    await arrives(laptop, "food/pie.md", "Baked.\n![](attachments/icon-192.png)\nEaten.");
    await arrives(laptop, "keys.md", "");
    await tab.fill({ search: "" });
  });

  await step("a folder is made, filled, renamed and deleted", async () => {
    await tab.press("Menu", "New folder");
    await tab.fill({ name: "box" });
    await tab.press("Create");
    await tab.sees("This folder is empty.");
    await tab.press("Menu", "Add photos or files");
    await tab.chooseFile("LICENSE");
    await tab.sees("LICENSE");
    await tab.press("Menu", "Rename the folder");
    await tab.fill({ name: "crate" });
    await tab.press("Rename");
    await arrives(laptop, "crate/LICENSE", readFileSync("LICENSE", "utf8"));
    await tab.press("Menu", "Delete the folder", "Delete");
    await arrives(laptop, "crate/LICENSE", undefined);
  });

  assert.deepEqual(browser.complaints, []);
});
