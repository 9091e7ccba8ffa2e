import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { arrives, joinByCode, stage, stepsOf } from "./support/stage";

test("typing in Chromium, at a phone's width", async (context) => {
  const { world, browser, tab } = await stage(context, { "plan.md": "Meet at noon.\n", "draft.md": "a\n" });
  const { laptop } = world;
  const step = stepsOf(context);
  await tab.resize(390, 780);
  await joinByCode(tab, world);

  await step("a change that arrives at the cursor is not typed over", async () => {
    await tab.press("plan", "Edit");
    await tab.typeAfter("no", "");
    await laptop.send({ "plan.md": "Meet at dusk.\n" });
    await tab.until("the change", async () => (await tab.editorText())?.includes("dusk"));
    await tab.type("ish");
    await arrives(laptop, "plan.md", "Meet at duskish.\n");
  });

  await step("a pasted NUL leaves the note a text", async () => {
    await tab.typeAfter("ish", "\0\0!");
    await tab.type("?");
    await arrives(laptop, "plan.md", "Meet at duskish\ufffd\ufffd!?.\n");
  });

  await step("when a sync puts the writer's text into a copy, typing goes on there", async () => {
    await tab.press("Back", "draft", "Edit");
    await tab.sees("Saved");
    await world.stopRelay();
    await tab.typeAfter("a", "bc");
    await tab.sees("Saved here, not sent yet");
    // The relay first comes back at another address, so that the other change gets there before the browser's.
    const { url } = world;
    world.url = "";
    await world.startRelay();
    const desktop = await world.linux("desktop");
    await desktop.send({ "draft.md": "xyz\n" });
    await world.stopRelay();
    world.url = url;
    await world.startRelay();
    await tab.run(() => dispatchEvent(new Event("online")));
    await tab.sees("This is a conflict copy.");
    await tab.type("d");
    await tab.until("both texts", async () => {
      await laptop.run("sync");
      return Object.values(laptop.texts()).includes("abcd\n");
    });
    assert.equal(laptop.text("draft.md"), "xyz\n");
  });

  await step("a photo with no name of its own gets the time, and is a link if it cannot be shown", async () => {
    const photo = join(world.directory, "image.heic");
    writeFileSync(photo, Uint8Array.of(0, 1, 2));
    await tab.press("Back", "plan", "Add a photo");
    await tab.chooseFile(photo);
    await tab.sees("This browser cannot show it");
    assert.match(await tab.text(), /image \d{4}-\d\d-\d\d \d\d\.\d\d\.\d\d\.heic/);
  });

  await step("undoing a deletion keeps a new name that has not been sent", async () => {
    await tab.until("the note to be sent", () =>
      tab.run(() => document.querySelector(".view .bar small")?.textContent === "Saved"),
    );
    await world.stopRelay();
    await tab.press("More", "Rename or move");
    await tab.fill({ name: "scheme.md" });
    await tab.press("Rename", "More", "Delete", "Undo");
    await tab.sees("Meet at");
    assert.equal(await tab.run(() => document.querySelector("main h1")?.textContent), "scheme");
  });

  assert.deepEqual(browser.complaints, []);
});
