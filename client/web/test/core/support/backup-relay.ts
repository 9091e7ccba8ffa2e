import assert from "node:assert/strict";
import type { Bytes } from "../../../src/core/api";
import {
  type Entry,
  type Header,
  headerHash,
  isSealed,
  type Position,
  readEntry,
  readPosition,
  writeEntry,
} from "../../../src/core/format/entry";
import { readPasswords, writePasswords } from "../../../src/core/format/keyring";
import type { LogPage } from "../../../src/core/relay/client";
import { Reader, Writer } from "../../../src/core/support/binary";
import { EMPTY, type Hex } from "../../../src/core/support/bytes";
import { answer, refusal, type Wire } from "./browser";

const MAGIC_AND_VERSION: number = "notewrap-relay-backup\n".length + 1;
const RECORD = { account: 2, slots: 4, entry: 5, blob: 6 } as const;

export function encodeLogPage({ vault, head, entries, slots }: LogPage): Bytes {
  const writer = new Writer().hex(vault).number(head.sequence).hex(head.hash);
  return writer.list(entries, writeEntry).list(slots, (_, slot) => writer.bytes(slot)).result;
}

/** Serves one account of a relay's backup just as it is. The real relay would not load the ones that are wrong. */
export class BackupRelay {
  /** Otherwise it lets in only those whom the backup says are members. */
  admitsAnyone: boolean = false;
  withholdsCheckpoints: boolean = false;
  private vault: Hex = "";
  private head: Position = { sequence: 0, hash: "" };
  private readonly passwords: Writer = new Writer();
  private readonly members: Set<Hex> = new Set();
  private readonly entries: Entry[] = [];
  private readonly blobs: Map<Hex, Bytes> = new Map();
  private slots: Bytes[] = [];

  constructor(file: Bytes, account: string) {
    const reader = new Reader(file.subarray(MAGIC_AND_VERSION));
    const nextSize = (): number => reader.fixed(4).reduce((size, byte) => size * 256 + byte, 0);
    let isOwn = false;
    for (let size = nextSize(); size > 0; size = nextSize()) {
      const record = new Reader(reader.fixed(size));
      const kind = record.byte();
      if (kind === RECORD.account) isOwn = record.text(128) === account;
      if (isOwn) this.take(kind, record);
    }
  }

  readonly wire: Wire = async (route, body) => {
    const request = new Reader(body);
    const reply = new Writer();
    if (route === "login/challenge") {
      reply.bytes(new Uint8Array(32)).fixed(this.passwords.result);
    } else if (route === "login") {
      request.text(128);
      if (!this.members.has(request.hash()) && !this.admitsAnyone) return refusal("login_refused");
      reply.bytes(new Uint8Array(32)).flag(false);
    } else if (route === "log/read") {
      reply.fixed(this.page(request.number(), request.number()));
    } else if (route === "log/append") {
      for (const entry of request.list(readEntry)) {
        this.entries.push(entry);
        this.head = { sequence: entry.header.sequence, hash: await headerHash(entry.header) };
      }
      this.slots = request.list(() => request.bytes());
      this.admitsAnyone = true;
      reply.number(this.head.sequence).hex(this.head.hash);
    } else {
      assert.equal(route, "blobs/download");
      reply.list(request.hashes().slice(0, 1), (_, hash) => reply.bytes(this.blobs.get(hash) ?? EMPTY));
    }
    return answer(reply.result);
  };

  private page(from: number, bodiesFrom: number): Bytes {
    const isBare = (header: Header): boolean =>
      (isSealed(header) && header.sequence < bodiesFrom) || (header.kind === "checkpoint" && this.withholdsCheckpoints);
    const entries = this.entries
      .filter(({ header }) => header.sequence >= from)
      .map(({ header, body }) => ({ header, body: isBare(header) ? null : body }));
    return encodeLogPage({ vault: this.vault, head: this.head, entries, slots: this.slots });
  }

  private take(kind: number, record: Reader): void {
    if (kind === RECORD.account) this.takeAccount(record);
    if (kind === RECORD.slots) this.slots = record.list(() => record.bytes());
    if (kind === RECORD.entry) this.entries.push(readEntry(record));
    if (kind !== RECORD.blob) return;
    const hash = record.hash();
    record.number();
    record.optional(() => record.number());
    this.blobs.set(hash, record.bytes());
  }

  private takeAccount(record: Reader): void {
    record.number();
    record.optional(() => record.number());
    this.vault = record.hash();
    this.head = readPosition(record);
    readPosition(record);
    record.number();
    record.hash();
    writePasswords(this.passwords, readPasswords(record));
    record.list(() => {
      const isDevice = record.byte() % 4 === 0;
      this.members.add(record.hash());
      record.fixed(isDevice ? 32 : 96);
    });
  }
}
