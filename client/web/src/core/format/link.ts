import { type Bytes, VaultError } from "../api";
import { labelled } from "../crypto/labels";
import { sha256 } from "../crypto/primitives";
import { base32, fromBase32 } from "../support/base32";
import { decode, type Reader, Writer } from "../support/binary";
import { concat, equal, type Hex } from "../support/bytes";
import { demand, FormatError } from "../support/errors";
import { LIMITS } from "./limits";

export interface PairingLink {
  readonly url: string;
  /** The relay's own TLS key. A browser cannot check it, and goes by the certificate. */
  readonly pin: Hex | null;
  /** Seconds since 1970. */
  readonly expires: number;
  readonly account: string;
  readonly vault: Hex;
  /** With `entry`, the fingerprint of the log's head. */
  readonly sequence: number;
  readonly entry: Hex;
  readonly secret: Hex;
}

const KIND: string = "pair";
const VERSION: number = 1;
const CHECK_SIZE: number = 4;
const TEXT_LIMIT: number = 8192;

export function linkBody(link: PairingLink): Bytes {
  const writer = new Writer().byte(VERSION).text(link.url);
  writer.optional(link.pin, (_, pin) => writer.hex(pin)).number(link.expires);
  return writer.text(link.account).hex(link.vault).number(link.sequence).hex(link.entry).hex(link.secret).result;
}

export async function formatLink(link: PairingLink): Promise<string> {
  const body = linkBody(link);
  return `notewrap:${KIND}:${base32(concat([body, await check(KIND, body)]))}`;
}

export async function parseLink(text: string): Promise<PairingLink> {
  const damaged = refusal("That link is cut short, or a character has changed. Copy all of it again.");
  if (text.length > TEXT_LIMIT) throw damaged;
  const bare = text.replace(/[\s"'`<>‘’“”„«»]/g, "").replace(/^https?:\/\/[^#]*#/i, "");
  const [scheme, kind = "", letters = "", ...rest] = bare.replace(/\.+$/, "").toLowerCase().split(":");
  if (scheme !== "notewrap") throw refusal("That is no pairing link. One has notewrap:pair: in it.");
  const bytes = fromBase32(letters.toUpperCase());
  if (bytes === null || rest.length > 0) throw damaged;
  const body = bytes.subarray(0, -CHECK_SIZE);
  if (!equal(bytes.subarray(-CHECK_SIZE), await check(kind, body))) throw damaged;
  if (kind !== KIND) throw refusal("That link is not for pairing. Ask a device of the vault to add this one.");
  if ((body[0] ?? 0) > VERSION) throw new VaultError("newer_format", "That link needs a newer Notewrap.");
  try {
    return decode(body, readLink);
  } catch (error) {
    throw error instanceof FormatError ? damaged : error;
  }
}

function readLink(reader: Reader): PairingLink {
  demand(reader.byte() === VERSION, "it is of no known version");
  return {
    url: reader.text(LIMITS.url),
    pin: reader.optional(() => reader.hash()),
    expires: reader.number(2 ** 37),
    account: reader.text(128),
    vault: reader.hash(),
    sequence: reader.number(),
    entry: reader.id(),
    secret: reader.id(),
  };
}

async function check(kind: string, body: Bytes): Promise<Bytes> {
  return (await sha256(labelled("link", kind, body))).subarray(0, CHECK_SIZE);
}

function refusal(message: string): VaultError {
  return new VaultError("invalid_input", message);
}
