// Keeps the app's own files, so that it starts offline. It never sees a note or a request to the relay.
//
// A new version takes over once every tab of the old one is closed, so that a page and its worker always match.

interface LastingEvent extends Event {
  waitUntil(work: Promise<unknown>): void;
}

interface FetchEvent extends Event {
  readonly request: Request;
  respondWith(response: Promise<Response>): void;
}

interface Scope {
  readonly clients: { claim(): Promise<void> };
  addEventListener(type: "install" | "activate", listener: (event: LastingEvent) => void): void;
  addEventListener(type: "fetch", listener: (event: FetchEvent) => void): void;
}

const scope: Scope = self as unknown as Scope;
const PREFIX: string = "notewrap-";
const CACHE: string = PREFIX + BUILD_VERSION;
const addresses: string[] = ["./", ...BUILD_FILES.split(" ")].map((name) => new URL(name, location.href).href);

async function install(): Promise<void> {
  const cache = await caches.open(CACHE);
  await cache.addAll(addresses.map((address) => new Request(address, { cache: "no-cache" })));
}

async function activate(): Promise<void> {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await scope.clients.claim();
}

async function respond(address: string, request: Request): Promise<Response> {
  return (await caches.match(address, { cacheName: CACHE, ignoreVary: true })) ?? fetch(request);
}

scope.addEventListener("install", (event) => event.waitUntil(install()));
scope.addEventListener("activate", (event) => event.waitUntil(activate()));
scope.addEventListener("fetch", (event) => {
  const url = new URL(event.request.url);
  const address = url.origin + url.pathname.replace(/index\.html$/, "");
  if (event.request.method === "GET" && addresses.includes(address)) event.respondWith(respond(address, event.request));
});

export {};
