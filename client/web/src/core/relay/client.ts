import type { Bytes } from "../api";
import { labelled } from "../crypto/labels";
import { hashOf, type SigningKey } from "../crypto/primitives";
import { type Entry, type Position, readEntry, readPosition, writeEntry } from "../format/entry";
import { type PasswordParameters, readPasswords } from "../format/keyring";
import { LIMITS } from "../format/limits";
import { decode, type Reader, Writer } from "../support/binary";
import type { Hex } from "../support/bytes";
import { demand, FormatError, isRefusal, relayDamaged } from "../support/errors";
import type { Call, Transport } from "./transport";

export interface LogRequest {
  readonly from: number;
  /** Changes and checkpoints before this entry come without their bodies. */
  readonly bodiesFrom: number;
  /** The hash of the keyring entry whose slots the device has. */
  readonly slotsHeld: Hex;
  readonly waitSeconds?: number;
}

export interface LogPage {
  readonly vault: Hex;
  readonly head: Position;
  readonly entries: readonly Entry[];
  readonly slots: readonly Bytes[];
}

const MAILBOX_STEPS = ["open", "read", "accept", "close"] as const;
const MAILBOX_STATES = ["gone", "empty", "answered", "contested", "accepted", "enrolled"] as const;

export interface Mailbox {
  readonly state: (typeof MAILBOX_STATES)[number];
  readonly sealed: Bytes;
}

const LOGIN_TRIES: number = 3;
const DOWNLOADS_AT_ONCE: number = 4;

/** One member's conversation with a relay. It logs in when it has to. It verifies blobs, but nothing of the log. */
export class RelayClient {
  /** What the relay said at the last login. */
  isFormerMember: boolean = false;
  private token: Promise<Bytes> | null = null;

  constructor(
    readonly transport: Transport,
    readonly account: string,
    readonly signer: SigningKey,
  ) {}

  /** The same relay and account, as another member. */
  as(signer: SigningKey): RelayClient {
    return new RelayClient(this.transport, this.account, signer);
  }

  challenge(): Promise<{ nonce: Bytes; passwords: PasswordParameters }> {
    const call = { route: "login/challenge", body: new Writer().text(this.account).result };
    return this.ask(call, (reader) => ({ nonce: reader.bytes(128), passwords: readPasswords(reader) }));
  }

  /** The next request logs in again. */
  logOut(): void {
    this.token = null;
  }

  readLog(request: LogRequest, signal?: AbortSignal): Promise<LogPage> {
    const { from, bodiesFrom, slotsHeld, waitSeconds = 0 } = request;
    const body = new Writer().number(from).number(bodiesFrom).hex(slotsHeld).number(waitSeconds).result;
    return this.askAsMember({ route: "log/read", body, waitSeconds, signal }, readLogPage);
  }

  async append(entry: Entry, slots: readonly Bytes[] = []): Promise<void> {
    const body = new Writer().list([entry], writeEntry).list(slots, writeBytes).list([], writeBytes).result;
    await this.askAsMember({ route: "log/append", body }, readPosition);
  }

  /** For entries that the relay has lost. */
  async refill(entries: readonly Entry[]): Promise<void> {
    const body = new Writer().list(entries, writeEntry).list([], writeBytes).list([], writeBytes).result;
    await this.askAsMember({ route: "log/refill", body }, readPosition);
  }

  /** For an entry that only deletes notes, which a full account still takes. */
  async appendDeletion(entry: Entry): Promise<void> {
    const writer = new Writer();
    writeEntry(writer, entry);
    await this.askAsMember({ route: "log/append-deletion", body: writer.result }, readPosition);
  }

  /** How many more bytes the quota takes. */
  room(): Promise<number> {
    const call = { route: "usage", body: new Writer().text(this.account).result };
    return this.askAsMember(call, (reader) => reader.number() - reader.number());
  }

  async upload(blob: Bytes): Promise<void> {
    const body = new Writer().list([blob], writeBytes).result;
    await this.askAsMember({ route: "blobs/upload", body }, (reader) => reader.hashes(LIMITS.itemsInMessage));
  }

  /** Hands over each blob that matches its hash. The others are missing or altered. */
  async download(hashes: readonly Hex[], receive: (hash: Hex, blob: Bytes) => void): Promise<void> {
    const waiting = [...hashes];
    const appetite = Math.min(Math.ceil(waiting.length / DOWNLOADS_AT_ONCE), 256);
    const work = async (): Promise<void> => {
      while (waiting.length > 0) {
        const asked = waiting.splice(0, appetite);
        const call = { route: "blobs/download", body: new Writer().hashes(asked).result };
        const blobs = await this.askAsMember(call, (reader) => reader.list(() => reader.bytes(), asked.length));
        if (blobs.length === 0) throw relayDamaged("it sent the wrong number of blobs");
        waiting.unshift(...asked.slice(blobs.length));
        for (const [place, blob] of blobs.entries()) {
          const hash = await hashOf(blob);
          if (hash === asked[place]) receive(hash, blob);
        }
      }
    };
    const outcomes = await Promise.allSettled(Array.from({ length: DOWNLOADS_AT_ONCE }, work));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  offerPairing(mailbox: Hex, step: (typeof MAILBOX_STEPS)[number]): Promise<Mailbox> {
    const body = new Writer().hex(mailbox).byte(MAILBOX_STEPS.indexOf(step)).result;
    return this.askAsMember({ route: "pairing/offer", body }, readMailbox);
  }

  answerPairing(mailbox: Hex, sealed: Bytes): Promise<Mailbox> {
    const body = new Writer().hex(mailbox).hex(this.signer.publicKey).bytes(sealed).result;
    return this.ask({ route: "pairing/answer", body }, readMailbox);
  }

  private async logIn(): Promise<Bytes> {
    const { account, signer } = this;
    const { url } = this.transport;
    const { nonce } = await this.challenge();
    const signature = await signer.sign(labelled("login", account, nonce, url));
    const body = new Writer().text(account).hex(signer.publicKey).bytes(nonce).text(url).fixed(signature).result;
    return this.ask({ route: "login", body }, (reader) => {
      const token = reader.bytes(1024);
      this.isFormerMember = reader.flag();
      return token;
    });
  }

  private async askAsMember<Reply>(call: Call, read: (reader: Reader) => Reply): Promise<Reply> {
    for (let tries = 1; ; tries++) {
      this.token ??= this.logIn();
      const login = this.token;
      let token: Bytes | undefined;
      try {
        token = await login;
        return await this.ask({ ...call, token }, read);
      } catch (error) {
        const hasRunOut = isRefusal(error, "bad_token", "bad_challenge");
        if ((hasRunOut || !token) && this.token === login) this.logOut();
        if (!hasRunOut || tries === LOGIN_TRIES) throw error;
      }
    }
  }

  private async ask<Reply>(call: Call, read: (reader: Reader) => Reply): Promise<Reply> {
    const answer = await this.transport.send(call);
    try {
      return decode(answer, read);
    } catch (error) {
      throw error instanceof FormatError ? relayDamaged(`its answer is malformed, as ${error.message}`) : error;
    }
  }
}

export function readLogPage(reader: Reader): LogPage {
  return {
    vault: reader.hash(),
    head: readPosition(reader),
    entries: reader.list(readEntry, LIMITS.itemsInMessage),
    slots: reader.list(() => reader.bytes(LIMITS.slot), LIMITS.members),
  };
}

function readMailbox(reader: Reader): Mailbox {
  const state = MAILBOX_STATES[reader.byte()];
  demand(state !== undefined, "a mailbox is in no known state");
  return { state, sealed: reader.bytes() };
}

function writeBytes(writer: Writer, bytes: Bytes): void {
  writer.bytes(bytes);
}
