// Measures joining, reopening and searching beside the command, and the files' size. `make bench-web` runs it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesIn, Linux } from "../core/support/world";
import { prepareToJoin, stage } from "./support/stage";
import type { Tab } from "./support/tab";
import { until } from "./support/waiting";

const RUNS: number = 3;
const QUERIES: readonly string[] = ["compress", "kubernetes", "e", "no note has this", "Git Commit"];

/** Runs in the page. Searches, or with no query sends the form, and gives the time until a match is laid out. */
async function timeUntil(selector: string, query: string | null): Promise<number> {
  const start = performance.now();
  const search = document.querySelector<HTMLInputElement>("[name=search]");
  if (search && query !== null) {
    document.querySelector(".list")?.replaceChildren();
    search.value = query;
    search.dispatchEvent(new Event("input"));
  } else {
    document.querySelector("form")?.requestSubmit();
  }
  while (document.querySelector(selector) === null) await new Promise((resolve) => setTimeout(resolve, 2));
  document.body.getBoundingClientRect();
  return performance.now() - start;
}

/** Notes, in milliseconds from the start of the navigation, when the list is first laid out. */
const STOPWATCH: string = `new MutationObserver(() => {
  if (self.listedAt || !document.querySelector(".list .row")) return;
  document.body.getBoundingClientRect();
  self.listedAt = performance.now();
}).observe(document, { childList: true, subtree: true });`;

function median(values: readonly number[]): number {
  return Math.round(values.toSorted((first, second) => first - second)[values.length >> 1] ?? Number.NaN);
}

function copyNotes(folder: string): void {
  if (process.env.NOTES) {
    cpSync(process.env.NOTES, folder, { recursive: true });
    return;
  }
  assert.ok(process.env.NOTEWRAP_TEST_DATA, "Give NOTES=DIR, or set NOTEWRAP_TEST_DATA.");
  const archive = join(process.env.NOTEWRAP_TEST_DATA, "tldr-notes.tar.xz");
  execFileSync("tar", ["-xf", archive, "-C", folder, "--strip-components", "2", "tldr/pages"]);
}

async function searchAll(tab: Tab): Promise<number[]> {
  const times: number[] = [];
  for (const query of QUERIES) times.push(await tab.run(timeUntil, ".list [role=status]", query));
  return times;
}

test("the web client meets its targets", async (context) => {
  const { world, site, browser, tab: first } = await stage(context, {});
  copyNotes(world.laptop.folder);
  await world.laptop.run("sync");
  const times = { command: [] as number[], join: [] as number[], reopen: [] as number[], search: [] as number[] };
  let tab = first;
  for (let run = 0; run < RUNS; run++) {
    const device = new Linux(world.directory, `desk-${run}`);
    const start = performance.now();
    await device.run("join", ...world.address, ...device.options, ...world.credential);
    times.command.push(performance.now() - start);

    await prepareToJoin(tab, world);
    times.join.push(await tab.run(timeUntil, ".list .row", null));
    await tab.sees("Synced");

    // With no tab left the worker ends, so the vault is read and decrypted again.
    await tab.close();
    await until("the worker to end", async () => (await browser.workerId()) === undefined);
    tab = await browser.tab(site.url, STOPWATCH);
    times.reopen.push(await tab.until("the list", () => tab.run(() => Reflect.get(self, "listedAt") as number)));
    times.search.push(Math.max(...(await searchAll(tab))));
    await tab.press("Menu", "Settings", "Sign out", "Sign out");
  }

  const gzipped = (name: string): number => execFileSync("gzip", ["-9c", join(".build/web", name)]).length;
  const size = filesIn(".build/web").reduce((sum, name) => sum + gzipped(name), 0);
  const [command, joining, reopen, search] = [
    median(times.command),
    median(times.join),
    median(times.reopen),
    median(times.search),
  ];
  context.diagnostic(`${filesIn(world.laptop.folder).length} notes; medians of ${RUNS} runs`);
  context.diagnostic(`Joining: ${joining} ms, against the command's ${command} ms (at most three times that)`);
  context.diagnostic(`Reopening: ${reopen} ms (under 1000)`);
  context.diagnostic(`The slowest of ${QUERIES.length} searches: ${search} ms (under 100)`);
  context.diagnostic(`The files, gzipped: ${size} bytes (under 1000000)`);
  const met = { join: joining <= 3 * command, reopen: reopen < 1000, search: search < 100, size: size < 1e6 };
  assert.deepEqual(met, { join: true, reopen: true, search: true, size: true });
});
