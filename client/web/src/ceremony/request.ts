// What a program asks of the page. Anyone can write it. docs/formats.md describes it, under "The ceremony page".

import type { Bytes } from "../core/api";
import { fromBase64url, fromUtf8 } from "../core/support/bytes";
import { demand, FormatError, NewerFormat } from "../core/support/errors";

const VERSION: number = 1;
const LARGEST_REQUEST: number = 60_000;
const MOST_CREDENTIALS: number = 256;
const LONGEST_TIMEOUT: number = 3_600_000;

export interface User {
  readonly id: Bytes;
  readonly name: string;
  readonly displayName: string;
}

export interface CeremonyRequest {
  /** All of it, as the program wrote it. */
  readonly encoded: Bytes;
  readonly key: Bytes;
  readonly port: number;
  readonly token: string;
  /** Only ever compared with the page's own. */
  readonly expectedSalt: Bytes;
  /** Set if a passkey is to be made. */
  readonly user: User | null;
  /** Those to exclude if there is a user, and otherwise those to allow. */
  readonly credentials: readonly Bytes[];
  readonly timeout: number;
  readonly app: string;
  readonly account: string;
  readonly purpose: string;
}

type Fields = Readonly<Record<string, unknown>>;

/** Throws `FormatError` or `NewerFormat`. */
export function parseRequest(fragment: string): CeremonyRequest {
  const encoded = bytes(fragment, 1, LARGEST_REQUEST);
  const request = fields(json(encoded));
  if (integer(request.version, VERSION, Number.MAX_SAFE_INTEGER) > VERSION) throw new NewerFormat();
  const credentials: unknown = request.credentials;
  demand(Array.isArray(credentials) && credentials.length <= MOST_CREDENTIALS, "the list of passkeys is wrong");
  const token = text(request.token);
  demand(/^[\w-]{43}$/.test(token), "the token is wrong");
  return {
    encoded,
    key: bytes(request.key, 32, 32),
    port: integer(request.port, 1024, 65_535),
    token,
    expectedSalt: bytes(request.salt, 1, 1024),
    user: request.user === null ? null : user(fields(request.user)),
    credentials: credentials.map((id) => bytes(id, 1, 1023)),
    timeout: integer(request.timeout, 0, LONGEST_TIMEOUT),
    app: text(request.app),
    account: text(request.account ?? ""),
    purpose: text(request.purpose ?? ""),
  };
}

function user({ id, name, displayName }: Fields): User {
  return { id: bytes(id, 1, 64), name: text(name), displayName: text(displayName) };
}

function json(encoded: Bytes): unknown {
  try {
    return JSON.parse(fromUtf8(encoded) ?? "");
  } catch {
    throw new FormatError("it is not JSON");
  }
}

function fields(value: unknown): Fields {
  demand(typeof value === "object" && value !== null, "an object is missing");
  return value as Fields;
}

function text(value: unknown): string {
  demand(typeof value === "string", "a text is missing");
  return value;
}

function integer(value: unknown, lowest: number, highest: number): number {
  demand(typeof value === "number" && Number.isInteger(value), "a number is missing");
  demand(value >= lowest && value <= highest, "a number is out of range");
  return value;
}

function bytes(value: unknown, fewest: number, most: number): Bytes {
  const letters = text(value);
  demand(letters.length <= Math.ceil((most * 4) / 3), "a value is too long");
  const decoded = fromBase64url(letters);
  demand(decoded !== null && decoded.length >= fewest, "a value is damaged");
  return decoded;
}
