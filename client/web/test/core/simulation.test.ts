// Two browsers and two Linux devices write at random, while requests and replies get lost, tabs close and stores fill.
// NOTEWRAP_TEST_SEEDS=FIRST-LAST runs other seeds.

import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import type { Bytes } from "../../src/core/api";
import { concat } from "../../src/core/support/bytes";
import { type Browser, bodyOf, failure } from "./support/browser";
import { filesIn, type Linux, World } from "./support/world";

const STEPS: number = 160;
const PATHS: readonly string[] = ["a.md", "b.md", "c.txt", "d/e.md", "d/f.md", "g/h.md", "long.md"];
const LONG: string = Array.from({ length: 200 }, (_, line) => `Paragraph ${line} of a long note.\n\n`).join("");

class Chance {
  constructor(private state: number) {}

  below(limit: number): number {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  pick<Item>(items: readonly Item[]): Item | undefined {
    return items[this.below(items.length)];
  }
}

/** What a person does on a device of either kind. */
interface Desk {
  read(): Promise<Record<string, string | null>>;
  write(path: string, text: string): Promise<void>;
  rename(path: string, target: string): Promise<void>;
  delete(path: string): Promise<void>;
  /** False if it failed because of a loss. */
  sync(): Promise<boolean>;
}

class Simulation {
  isStormy: boolean = false;
  readonly counts = { lostRequests: 0, lostReplies: 0, fullStores: 0 };
  /** Each edit adds a word of its own, which must last unless someone who has seen it deletes its note. */
  readonly owed: Set<string> = new Set();
  readonly chance: Chance;
  private readonly weather: Chance;

  constructor(seed: number) {
    this.chance = new Chance(seed);
    this.weather = new Chance(~seed);
  }

  async carry(route: string, forward: () => Promise<Response>): Promise<Response> {
    const fate = this.isStormy ? this.weather.below(route.endsWith("append") ? 4 : 16) : -1;
    if (fate === 0) throw new TypeError(`request ${++this.counts.lostRequests} is lost`);
    const response = await forward();
    if (fate === 1) throw new TypeError(`reply ${++this.counts.lostReplies} is lost`);
    return response;
  }

  /** The address of a proxy that loses messages. */
  async proxy(context: TestContext, relay: string): Promise<string> {
    const server = createServer((request, response) => {
      const chunks: Bytes[] = [];
      request.on("data", (chunk) => chunks.push(new Uint8Array(chunk)));
      request.on("end", async () => {
        const headers = {
          "Content-Type": "application/vnd.notewrap",
          Authorization: `${request.headers.authorization}`,
        };
        const forward = (): Promise<Response> =>
          fetch(relay + request.url, { method: "POST", headers, body: concat(chunks) });
        try {
          const reply = await this.carry(request.url ?? "", forward);
          response.writeHead(reply.status, { "Content-Type": reply.headers.get("Content-Type") ?? "" });
          response.end(await bodyOf(reply));
        } catch {
          response.destroy();
        }
      });
    });
    context.after(() => server.close());
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    return `http://127.0.0.1:${server.address().port}`;
  }

  browserDesk(browser: Browser): Desk {
    browser.wire = (route, _, forward) => this.carry(route, forward);
    const { storage } = browser;
    return {
      read: () => browser.texts(),
      write: async (path, text) => void (await browser.put(path, text)),
      rename: async (path, target) => void (await browser.vault.rename((await browser.note(path)).id, target)),
      delete: async (path) => browser.vault.delete((await browser.note(path)).id),
      sync: async () => {
        let commitsLeft = this.isStormy ? this.weather.below(20) : -1;
        storage.refuses = () => commitsLeft >= 0 && (commitsLeft === 0 || --commitsLeft === 0);
        const outcome = await failure(browser.vault.sync());
        storage.refuses = () => false;
        if (outcome === "storage_full") this.counts.fullStores++;
        else if (outcome) assert.equal(outcome, "unreachable");
        if (this.weather.below(3) === 0) await browser.reopen();
        return outcome === null;
      },
    };
  }

  linuxDesk(linux: Linux): Desk {
    return {
      read: async () => linux.texts(),
      write: async (path, text) => linux.write(path, text),
      rename: async (path, target) => {
        linux.write(target, "");
        renameSync(join(linux.folder, path), join(linux.folder, target));
      },
      delete: async (path) => rmSync(join(linux.folder, path)),
      sync: async () => {
        const run = linux.start(["sync", "--allow-deletes"]);
        if ((await run.exit) === 0) return true;
        assert.equal(JSON.parse(run.output).error.code, "unreachable", run.errors);
        return false;
      },
    };
  }

  async act(desk: Desk, step: number): Promise<void> {
    const { chance } = this;
    const action = chance.below(20);
    if (action < 7) return void (await desk.sync());
    const texts = await desk.read();
    const path = chance.pick(PATHS) ?? "";
    const existing = chance.pick(Object.keys(texts).sort());
    if (action === 7 && existing) {
      for (const word of wordsIn(texts[existing] ?? "")) this.owed.delete(word);
      return desk.delete(existing);
    }
    if (action < 10 && existing && !(path in texts)) return desk.rename(existing, path);
    const word = `word${step}x`;
    const lines = (texts[path] ?? "").split("\n");
    const place = chance.below(lines.length);
    if (action < 14) lines[place] = `${lines[place]} ${word}`.trim();
    else lines.splice(place, 0, `Line with ${word}.`, "");
    await desk.write(path, lines.join("\n"));
    this.owed.add(word);
  }
}

function wordsIn(text: string): string[] {
  return text.match(/word\d+x/g) ?? [];
}

const [first = 1, last = 2] = process.env.NOTEWRAP_TEST_SEEDS?.split("-").map(Number) ?? [];

for (let seed = first; seed <= last; seed++) {
  test(`seed ${seed}: no edit is lost, and all devices come to the same notes`, async (context) => {
    const simulation = new Simulation(seed);
    const world = await World.with(context, { "a.md": "# A\n\nOne.\n\nTwo.\n", "long.md": LONG });
    const proxy = await simulation.proxy(context, world.url);
    const linuxes = [await world.linux("one", proxy), await world.linux("two", proxy)];
    const browsers = [await world.browser("phone"), await world.browser("tablet")];
    const desks = [
      ...linuxes.map((it) => simulation.linuxDesk(it)),
      ...browsers.map((it) => simulation.browserDesk(it)),
    ];

    simulation.isStormy = true;
    for (let step = 0; step < STEPS; step++) {
      if (step === 50) await world.laptop.run("key", "rotate", ...world.credential);
      if (step === 100) await world.laptop.run("prune", "--keep", "0", "--yes", ...world.credential);
      if (step % 40 === 39) await Promise.all(desks.map((desk) => desk.sync()));
      await simulation.act(simulation.chance.pick(desks) ?? assert.fail(), step);
    }
    simulation.isStormy = false;
    for (const desk of [...desks, ...desks]) assert.ok(await desk.sync());

    await world.laptop.sync();
    const texts = world.laptop.texts();
    for (const desk of desks) assert.deepEqual(await desk.read(), texts);
    const kept = new Set(Object.values(texts).flatMap(wordsIn));
    assert.deepEqual(
      [...simulation.owed].filter((word) => !kept.has(word)),
      [],
    );
    assert.ok(simulation.owed.size > 20 && simulation.counts.lostReplies > 0 && simulation.counts.lostRequests > 0);
    assert.deepEqual((await world.laptop.run<{ ignoredEntries: unknown }>("verify")).ignoredEntries, []);
    context.diagnostic(
      JSON.stringify({ ...simulation.counts, edits: simulation.owed.size, files: filesIn(world.laptop.folder).length }),
    );
  });
}
