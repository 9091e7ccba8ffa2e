import { toast } from "../ui/toast";
import { scriptAddress } from "./scripts";

/** Lets the app start offline. Where a browser refuses, as in a private window, the settings say so. */
export async function install(): Promise<void> {
  const registration = await navigator.serviceWorker
    ?.register(scriptAddress("service-worker.js"))
    .catch(() => undefined);
  const announce = (): void => {
    if (!registration?.waiting || !registration.active) return;
    toast("A new version is ready. It starts once you have closed all of Notewrap’s tabs.");
  };
  announce();
  registration?.addEventListener("updatefound", () =>
    registration.installing?.addEventListener("statechange", announce),
  );
}

export async function startsOffline(): Promise<boolean> {
  const registration = await navigator.serviceWorker?.getRegistration().catch(() => undefined);
  return Boolean(registration?.active);
}

/** Asks the browser not to clear the storage when it is short of space. */
export async function askToPersist(): Promise<boolean> {
  return (await navigator.storage?.persist?.().catch(() => false)) ?? false;
}

/** A browser that said no to a tab may say yes to an installed app. */
export function persistIfInstalled(): void {
  if (matchMedia("(display-mode: standalone)").matches) void askToPersist();
}

export async function isPersistent(): Promise<boolean> {
  return (await navigator.storage?.persisted?.().catch(() => false)) ?? false;
}
