import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import type { Bytes } from "../../../src/core/api";
import { ACCOUNT } from "../../core/support/browser";
import { type Linux, World } from "../../core/support/world";
import { Chromium, type ChromiumTab } from "./chromium";
import { Site } from "./site";
import type { Tab } from "./tab";
import { type Scope, until } from "./waiting";

export interface Stage {
  readonly world: World;
  readonly site: Site;
  readonly browser: Chromium;
  readonly tab: ChromiumTab;
}

export function codeOf(world: World): string {
  return world.code.kind === "recovery-code" ? world.code.code : assert.fail("The world has no recovery code.");
}

/** A vault with these files, the site, and a Chromium that has not joined. */
export async function stage(scope: Scope, files: Record<string, string | Bytes>): Promise<Stage> {
  const [world, browser] = await Promise.all([World.with(scope, files), Chromium.start(scope)]);
  const site = await Site.start(scope, world.url);
  return { world, site, browser, tab: await browser.tab(site.url) };
}

/** Fills the form, and does not send it. */
export async function prepareToJoin(tab: Tab, world: World, device: string = "phone"): Promise<void> {
  await tab.press("Recovery code");
  await tab.fill({ relay: world.url, account: ACCOUNT, code: codeOf(world), device });
}

export async function joinByCode(tab: Tab, world: World, device: string = "phone"): Promise<void> {
  await prepareToJoin(tab, world, device);
  await tab.press("Join");
  await tab.sees("Synced");
}

export async function confirmByCode(tab: Tab, world: World, submit: string): Promise<void> {
  await tab.press("Recovery code");
  await tab.fill({ code: codeOf(world) });
  await tab.press(submit);
}

/** Syncs the device until its file has this text, or is gone if that is undefined. */
export async function arrives(device: Linux, path: string, text: string | undefined): Promise<void> {
  const hasArrived = async (): Promise<boolean> => {
    await device.sync();
    assert.equal(device.texts()[path], text);
    return true;
  };
  await until(`${path} to reach ${device.name}`, hasArrived);
}

export async function deviceNames(device: Linux): Promise<string[]> {
  await device.run("sync");
  const devices = await device.run<{ name: string; left: boolean }[]>("device", "list");
  return devices.flatMap(({ name, left }) => (left ? [] : [name])).sort();
}

/** Runs subtests that build on each other. After a failure the rest are skipped, since each would wait in vain. */
export function stepsOf(context: TestContext): (name: string, body: () => Promise<void>) => Promise<void> {
  let hasFailed = false;
  return (name, body) =>
    context.test(name, async (step) => {
      if (hasFailed) return step.skip("An earlier step failed.");
      hasFailed = true;
      await body();
      hasFailed = false;
    });
}
