// A browser keeps addresses and titles in the clear, and may sync them. So they hold no name of a note or folder.

const PAGES = ["trash", "conflicts", "devices", "settings", "sync"] as const;

export type Route =
  | { readonly view: "folder"; readonly path: string }
  | { readonly view: "note"; readonly id: string; readonly isEditing?: boolean; readonly heading?: string }
  | { readonly view: "history" | "conflict"; readonly id: string }
  | { readonly view: (typeof PAGES)[number] };

/** The folders that have an address, which is their place here. */
const folders: string[] = [""];
/** The route that `go` was given, with what its address leaves out. */
let latest: Route | null = null;

export function addressOf(route: Route): string {
  if (route.view !== "folder") return "id" in route ? `#/${route.view}/${route.id}` : `#/${route.view}`;
  if (!folders.includes(route.path)) folders.push(route.path);
  return route.path === "" ? "#/" : `#/folder/${folders.indexOf(route.path)}`;
}

export function currentRoute(): Route {
  const given = latest;
  latest = null;
  if (given !== null && addressOf(given) === location.hash) return given;
  const [, view, id = ""] = location.hash.split("/");
  if (view === "note" || view === "history" || view === "conflict") return { view, id };
  const page = PAGES.find((name) => name === view);
  return page ? { view: page } : { view: "folder", path: folders[Number(id)] ?? "" };
}

export function go(route: Route, how: "push" | "replace" = "push"): void {
  latest = route;
  const address = addressOf(route);
  history[how === "push" && address !== location.hash ? "pushState" : "replaceState"](null, "", address);
  dispatchEvent(new Event("hashchange"));
}

/** Takes a pairing link out of the address, since it is a secret. */
export function takePairingLink(): string | null {
  if (!/^#notewrap(:|%3a)/i.test(location.hash)) return null;
  const link = location.hash.slice(1).replace(/%3a/gi, ":");
  history.replaceState(null, "", "#/");
  return link;
}
