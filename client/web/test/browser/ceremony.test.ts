import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { test } from "node:test";
import { PASSKEY_PRF_SALT } from "../../src/core/api";
import { labelled } from "../../src/core/crypto/labels";
import { sha256 } from "../../src/core/crypto/primitives";
import { base32 } from "../../src/core/support/base32";
import { base64url, fromBase64url, fromUtf8, utf8 } from "../../src/core/support/bytes";
import { ACCOUNT } from "../core/support/browser";
import { Linux, type Run, World } from "../core/support/world";
import { Chromium, type ChromiumTab } from "./support/chromium";
import { Bystander, Site } from "./support/site";
import { confirmByCode, joinByCode, stepsOf } from "./support/stage";
import { type Scope, until } from "./support/waiting";

/** Chromium takes every name under `localhost` for this machine, and asks no name server. */
const HOST: string = "notes.localhost";
const ASKING: string = "Type the program’s code";

/** The commands that start from now on open no browser of their own, and write nothing into the real home. */
function keepOffTheDesktop(world: World): void {
  const folder = join(world.directory, "desktop");
  mkdirSync(folder);
  writeFileSync(join(folder, "xdg-open"), "#!/bin/sh\n", { mode: 0o755 });
  process.env.PATH = `${folder}:${process.env.PATH}`;
  process.env.HOME = folder;
}

/** Opens the address that the command prints, and gives the code that it shows. */
async function follow(run: Run, tab: ChromiumTab): Promise<string> {
  const code = await until("the command's code", () => /code there: (\S+)\n/.exec(run.errors)?.[1]);
  await tab.open(/(http:\/\/[0-9a-f]{32}\.localhost\S+)\n/.exec(run.errors)?.[1] ?? assert.fail(run.errors));
  await tab.sees(ASKING);
  return code;
}

async function enter(tab: ChromiumTab, code: string): Promise<void> {
  await tab.fill({ code });
  await tab.press("Continue");
}

/** Only if `NOTEWRAP_TEST_SCREENSHOTS` names a folder. */
async function picture(tab: ChromiumTab, name: string): Promise<void> {
  const folder = process.env.NOTEWRAP_TEST_SCREENSHOTS;
  if (folder === undefined) return;
  await tab.resize(390, 700, "dark");
  await tab.screenshot(join(folder, `ceremony-${name}-dark.png`));
  await tab.resize(900, 640);
  await tab.screenshot(join(folder, `ceremony-${name}-light.png`));
}

/** Opens the page afresh, with a request that no program is behind. */
async function openWith(tab: ChromiumTab, site: Site, fragment: string): Promise<void> {
  await tab.open("about:blank");
  await tab.open(`http://${HOST}:${site.port}/passkey/#${fragment}`);
}

function forged(changes: object): string {
  const key = base64url(new Uint8Array(32).fill(9));
  const salt = base64url(utf8(PASSKEY_PRF_SALT));
  const request = { version: 1, key, token: key, salt, user: null, credentials: [], timeout: 60_000, app: "Forger" };
  return base64url(utf8(JSON.stringify({ ...request, ...changes })));
}

/** A server on this machine that gives each path's page, with no headers to protect it. */
async function serve(scope: Scope, page: (path: string) => Promise<[type: string, body: string]>): Promise<number> {
  const server = createServer(async (request, response) => {
    const [type, body] = await page(request.url ?? "");
    response.writeHead(200, { "Content-Type": type });
    response.end(body);
  });
  scope.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return new Promise((done) => server.listen(0, "127.0.0.1", () => done(server.address().port)));
}

test("the command uses the web client's passkeys, through its ceremony page", async (context) => {
  const [world, browser] = await Promise.all([World.with(context, { "plan.md": "one\n" }), Chromium.start(context)]);
  const site = await Site.start(context, world.url);
  const home = `http://${HOST}:${site.port}/`;
  const tab = await browser.tab(home);
  const bySite = ["--browser-passkey", "--passkey-site", `${HOST}:${site.port}`];
  const fresh = new Linux(world.directory, "fresh");
  const step = stepsOf(context);
  const start = (words: string[], device: Linux = fresh): Run => {
    const run = device.start(words);
    context.after(() => run.child.kill());
    return run;
  };
  keepOffTheDesktop(world);
  await tab.addAuthenticator();

  await step("the web client enrols a passkey, and then every device is lost", async () => {
    await joinByCode(tab, world);
    await tab.press("Menu", "Devices", "Add a passkey");
    await confirmByCode(tab, world, "Add");
    await tab.sees("The passkey now opens the vault.");
    await tab.run(async () => void (await navigator.serviceWorker.ready));
    await world.laptop.run("logout");
    await tab.clearSiteData();
    await tab.sees("The browser has cleared Notewrap’s storage.");
  });

  await step("that passkey and the command's code get the notes onto Linux", async () => {
    const joining = start(["join", ...world.address, ...fresh.options, ...bySite]);
    const code = await follow(joining, tab);
    assert.match(code, /^\w{5}(-\w{5}){3}$/);
    assert.doesNotMatch(await tab.text(), new RegExp(`${code.slice(0, 5)}|${ACCOUNT}|add this device`));
    assert.deepEqual(await tab.namelessControls(), []);
    await picture(tab, "code");
    await enter(tab, code.toLowerCase().replaceAll("-", " "));
    await tab.sees("Your passkey is needed to add this device to the vault.");
    await picture(tab, "passkey");
    await tab.press("Use passkey");
    await tab.sees("Passkey received");
    await joining.succeed();
    assert.equal(fresh.text("plan.md"), "one\n");
  });

  await step("a wrong code brings no prompt and no answer, and Cancel ends the command", async () => {
    const testing = start(["credential", "test", ...bySite]);
    const code = await follow(testing, tab);
    await tab.run(() => {
      navigator.credentials.get = () => new Promise(() => document.body.append("A prompt was opened."));
    });
    await enter(tab, code.slice(0, -1));
    await tab.sees("you typed 19");
    await enter(tab, code.slice(0, -1) + (code.endsWith("2") ? "3" : "2"));
    await tab.sees("That is not this request’s code.");
    await picture(tab, "wrong");
    await tab.run(() => document.getElementById("go")?.click());
    assert.doesNotMatch(await tab.text(), /A prompt was opened|Use passkey/);
    await tab.press("Cancel");
    await tab.sees("Nothing was sent");
    assert.match(await tab.run(() => location.hash), /\/failure\/cancelled$/);
    assert.equal(await testing.exit, 1);
    assert.equal(JSON.parse(testing.output).error.code, "cancelled");
  });

  await step("the command's code fits no request with another key, port or wording", async () => {
    const testing = start(["credential", "test", ...bySite]);
    const code = await follow(testing, tab);
    const fragment = await tab.run(() => location.hash.slice(1));
    const request = JSON.parse(fromUtf8(fromBase64url(fragment) ?? assert.fail(fragment)) ?? "");
    for (const change of [{ key: request.token }, { port: site.port }, { purpose: "<b>Trust me</b>" }]) {
      await enter(tab, code);
      await tab.sees("The code is right.");
      const changed = base64url(utf8(JSON.stringify({ ...request, ...change })));
      await tab.open(`${home}passkey/#${changed}`);
      await tab.sees(ASKING);
      await enter(tab, code);
      await tab.sees("That is not this request’s code.");
      await openWith(tab, site, fragment);
    }
    await enter(tab, code);
    await tab.press("Use passkey");
    await testing.succeed();
  });

  await step("a passkey that the command makes there opens the vault in the web client", async () => {
    const other = await browser.tab("about:blank");
    await other.addAuthenticator();
    const adding = start(["credential", "add", "browser-passkey", ...bySite.slice(1), ...world.credential]);
    await enter(other, await follow(adding, other));
    await other.press("Create passkey");
    await other.sees("Passkey created");
    await adding.succeed();
    await other.open(home);
    await other.press("Passkey");
    await other.fill({ relay: world.url, account: ACCOUNT, device: "new phone" });
    await other.press("Join", "plan");
    await other.sees("Synced");
    assert.deepEqual(browser.complaints, []);
  });

  await step("a provider without PRF is named as the cause", async () => {
    const other = await browser.tab("about:blank");
    await other.addAuthenticator(false);
    const adding = start(["credential", "add", "browser-passkey", ...bySite.slice(1), ...world.credential]);
    await enter(other, await follow(adding, other));
    await other.press("Create passkey");
    await other.sees("lacks the PRF extension");
    assert.equal(await adding.exit, 1);
  });
});

test("the ceremony page trusts nothing of its caller's", async (context) => {
  const [site, browser] = await Promise.all([Site.start(context, ""), Chromium.start(context)]);
  const tab = await browser.tab("about:blank");
  const listener = new Bystander();
  const port = await listener.listen();
  context.after(() => listener.close());

  await context.test("a damaged request, or one that aims elsewhere, goes no further", async () => {
    const changes = [
      { port: `${port}@${HOST}` },
      { port: 80 },
      { port, token: "/../redirect?to=" },
      { port, key: "AAAA" },
      { port, credentials: "all" },
      { port, user: {} },
      { port, purpose: "long ".repeat(13_000) },
    ];
    for (const fragment of ["!", base64url(utf8("null")), base64url(utf8("{")), ...changes.map(forged)]) {
      await openWith(tab, site, fragment);
      await tab.sees("This request is damaged");
    }
    await openWith(tab, site, forged({ port, version: 2 }));
    await tab.sees("This page is too old");
    assert.deepEqual(listener.requests, []);
  });

  await context.test("a request for another salt is sent back at once", async () => {
    const program = await serve(context, async () => ["text/plain", "The program"]);
    await openWith(tab, site, forged({ port: program, salt: base64url(utf8("notewrap-web-lock-v1")) }));
    await tab.sees("The program");
    assert.match(
      await tab.run(() => location.href),
      /^http:\/\/(09){16}\.localhost:\d+\/notewrap-passkey#.*\/other-salt$/,
    );
  });

  await context.test("its words stay text, even with the right code", async () => {
    const markup = '<img src="x" onerror="alert(1)">';
    const fragment = forged({ port, app: markup, account: markup, purpose: markup });
    const request = fromBase64url(fragment) ?? assert.fail(fragment);
    await openWith(tab, site, fragment);
    await enter(tab, base32(await sha256(labelled("ceremony-code", HOST, PASSKEY_PRF_SALT, request))).slice(0, 20));
    await tab.sees("This site has not checked it.");
    await tab.sees(markup);
    assert.equal(await tab.run(() => document.images.length), 0);
  });

  await context.test("a request ends with its time", async () => {
    await openWith(tab, site, forged({ port, timeout: 1 }));
    await tab.sees("This request has ended");
    assert.deepEqual(browser.complaints, []);
  });

  await context.test("in a frame it does nothing, even on a server that sends no headers", async () => {
    const types: Record<string, string> = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
    const bare = await serve(context, async (path) => {
      const type = types[extname(path)];
      if (type !== undefined) return [type, readFileSync(join(".build/web/passkey", path), "utf8")];
      return ["text/html", `<iframe src="/index.html#${forged({ port })}"></iframe>`];
    });
    await tab.open(`http://localhost:${bare}/`);
    const framed = (): Promise<string | undefined> =>
      tab.run(() => document.querySelector("iframe")?.contentDocument?.body.innerText);
    await tab.until("the frame's refusal", async () => (await framed())?.includes("does not work in a frame"));
    assert.doesNotMatch((await framed()) ?? "", /Continue/);
  });

  await context.test("with the site's headers, no frame loads it", async () => {
    const framer = await serve(context, async () => [
      "text/html",
      `<iframe src="http://localhost:${site.port}/passkey/#${forged({ port })}"></iframe>`,
    ]);
    await tab.open(`http://localhost:${framer}/`);
    await until("Chromium's refusal", () => browser.complaints.some((text) => text.includes("frame-ancestors")));
    assert.deepEqual(listener.requests, []);
  });
});
