// What a browser keeps of a note's mode, beside the real command.

import assert from "node:assert/strict";
import { chmodSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { World } from "./support/world";

test("a private or executable note stays so, and so does a name that is not UTF-8", async (context) => {
  const world = await World.with(context, { "key.sh": "one\n" });
  const file = join(world.laptop.folder, "key.sh");
  chmodSync(file, 0o700);
  await world.laptop.sync();
  const phone = await world.browser();
  await phone.put("key.sh", "two\n");
  await phone.put("caf\udce9.md", "latin\n");
  await phone.vault.sync();
  const desktop = await world.linux("desktop");
  assert.equal(statSync(join(desktop.folder, "key.sh")).mode & 0o777, 0o700);
  assert.equal((await desktop.run<{ pathHex?: string }[]>("ls"))[0]?.pathHex, "636166e92e6d64");
  assert.equal(await (await world.browser("tablet")).text("caf\udce9.md"), "latin\n");
});

for (const isPruned of [false, true]) {
  test(`an edit brings back as private what was deleted so${isPruned ? ", and pruned" : ""}`, async (context) => {
    const names = ["diary.md", "secret/note.md", "plain.md"];
    const world = await World.with(context, Object.fromEntries([...names, "other.md"].map((name) => [name, "one\n"])));
    const phone = await world.browser();
    chmodSync(join(world.laptop.folder, "diary.md"), 0o600);
    chmodSync(join(world.laptop.folder, "secret"), 0o700);
    await world.laptop.sync();
    for (const name of ["diary.md", "secret", "plain.md"]) rmSync(join(world.laptop.folder, name), { recursive: true });
    await world.laptop.sync();
    if (isPruned) await world.laptop.run("prune", "--keep", "0", "--yes", ...world.credential);
    for (const name of names) await phone.put(name, "two\n");
    await phone.vault.sync();
    const desktop = await world.linux("desktop");
    const isPrivate = names.map((name) => (statSync(join(desktop.folder, name)).mode & 0o077) === 0);
    assert.deepEqual(isPrivate, [true, true, false]);
  });
}
