// The page through which a program on this computer uses a passkey of this site.

import { fromBase64url } from "../core/support/bytes";
import { FormatError, NewerFormat } from "../core/support/errors";
import { Ceremony } from "./ceremony";
import { parseRequest } from "./request";
import { View } from "./view";

function setting(name: string): string {
  return document.querySelector<HTMLMetaElement>(`meta[name="${name}"]`)?.content ?? "";
}

function start(): void {
  const name = setting("application-name") || location.hostname;
  const salt = fromBase64url(setting("prf-salt"));
  const view = new View(name);
  if (window.top !== window.self) {
    view.end("This page does not work in a frame", "Another page has embedded it. Type no code there.");
  } else if (!isSecureContext) {
    view.end("This page needs HTTPS", "Tell whoever runs this site.");
  } else if (salt === null || salt.length === 0) {
    view.end("This page is not set up", "Its prf-salt is not base64url. Tell whoever runs this site.");
  } else if (location.hash === "") {
    view.end("Nothing has asked for a passkey", "A program on your computer opens this page when it needs one.");
  } else {
    try {
      new Ceremony(
        parseRequest(location.hash.slice(1)),
        { relyingPartyId: location.hostname, name, salt },
        view,
      ).start();
    } catch (error) {
      if (error instanceof NewerFormat) view.end("This page is too old", "Ask whoever runs this site to upgrade it.");
      else if (error instanceof FormatError) view.end("This request is damaged", "Start again in the program.");
      else throw error;
    }
  }
}

// A code that was typed for one request must not carry over to another.
addEventListener("hashchange", () => location.reload());
start();
