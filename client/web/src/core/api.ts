// What an interface programs against, and what the core needs from outside. The entry points are in `index.ts`.
//
// Every argument and result of a `Vault` method survives `structuredClone`, so calls can cross to a worker or
// another tab. The exceptions are `subscribe` and the `Observer` of a join.

/** Bytes that Web Crypto and `fetch` accept. */
export type Bytes = Uint8Array<ArrayBuffer>;

// ---------------------------------------------------------------------------------------------------------------------
// What the core needs

/**
 * A device's records, of which there are few, some of several megabytes. Keys hold no secret. Values do, so an
 * implementation encrypts them. Only one `Vault` may be open on a storage at a time.
 */
export interface Storage {
  /** Undefined only if there is no such record. One that cannot be decrypted is an error. */
  get(key: string): Promise<Bytes | undefined>;
  /** Applies all or nothing, and resolves once that is durable. A null deletes. With no room, throws `storage_full`. */
  commit(changes: ReadonlyMap<string, Bytes | null>): Promise<void>;
}

export interface Argon2Costs {
  readonly memoryKiB: number;
  readonly passes: number;
  readonly lanes: number;
}

/** What the WebAssembly modules compute. Each may load its module at the first call. */
export interface Wasm {
  /** `TextMerge.merge`. Null for a conflict. `name` is the file's name. */
  merge(base: Bytes, earlier: Bytes, later: Bytes, name: Bytes, isBaseInDoubt: boolean): Promise<Bytes | null>;
  /** `TextMerge.mergeCreated`. Null if they are two notes. */
  mergeCreated(earlier: Bytes, later: Bytes, name: Bytes): Promise<Bytes | null>;
  /** 32 bytes of Argon2id, version 0x13. */
  argon2id(password: Bytes, salt: Bytes, costs: Argon2Costs): Promise<Bytes>;
  /**
   * Decodes zstd, with `prefix` as a raw dictionary. Null unless `data` is sound and gives exactly `size` bytes.
   * Throws only if the module fails, which says nothing about the data.
   */
  unzstd(data: Bytes, size: number, prefix?: Bytes): Promise<Bytes | null>;
}

export interface Platform {
  readonly storage: Storage;
  readonly wasm: Wasm;
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  /** Milliseconds since 1970. */
  readonly now: () => number;
  /** From a cryptographic source. `count` is at most 65,536. */
  readonly random: (count: number) => Bytes;
}

/** The PRF's input for every passkey: `prf.eval.first` is this text in UTF-8. */
export const PASSKEY_PRF_SALT: string = "notewrap-prf-v1";

/** What an assertion with user verification gave. */
export interface PasskeyOutput {
  /** The client's exact host. */
  readonly relyingPartyId: string;
  readonly credentialId: Bytes;
  /** The 32 bytes of `prf.results.first`. */
  readonly output: Bytes;
}

/** The interface runs a ceremony itself, in the tab that has the user's gesture, and hands the core its output. */
export interface PasskeyAuthenticator {
  /** Makes a discoverable passkey with a random user ID, and then evaluates it in an assertion. */
  create(account: string, excluding: readonly Bytes[]): Promise<PasskeyOutput>;
  /** With an empty list, any passkey of this relying party may answer. */
  evaluate(allowing: readonly Bytes[]): Promise<PasskeyOutput>;
}

// ---------------------------------------------------------------------------------------------------------------------
// Errors

export type ErrorCode =
  /** A failure of no other kind. */
  | "failed"
  /** A path, name, address, link or secret that cannot be used as it is. */
  | "invalid_input"
  /** The address is plain HTTP, and not this machine's. */
  | "insecure_relay"
  /** The browser lacks something, which the message names. */
  | "unsupported"
  | "not_found"
  | "path_taken"
  /** The storage holds no device: join again. */
  | "no_vault"
  /** The storage holds a device already. */
  | "occupied"
  /** The credential is wrong or was removed, or the account does not exist. */
  | "credential_refused"
  /** This device is no longer a member. Its notes stay readable. */
  | "revoked"
  | "read_only"
  /** The relay sent something that does not verify, or lacks something. */
  | "relay_damaged"
  /** The relay's history contradicts, or is shorter than, what this device has verified. */
  | "relay_forked"
  /** The relay no longer knows the account or this device. */
  | "relay_forgot"
  | "unreachable"
  | "busy"
  | "quota_full"
  | "storage_full"
  | "unsent_changes"
  /** The device that wrote this version stored wrong bytes for it. */
  | "note_damaged"
  | "state_damaged"
  | "newer_format"
  /** The pairing link has expired or was used, or the other device declined. */
  | "pairing_failed"
  | "cancelled";

/** An error as plain data. */
export interface Failure {
  readonly code: ErrorCode;
  /** The cause and the next step. It holds no secret. Show it as text. */
  readonly message: string;
}

/** The only error that the core throws. Its class does not survive `structuredClone`: send a `Failure`. */
export class VaultError extends Error implements Failure {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.name = "VaultError";
    this.code = code;
  }
}

// ---------------------------------------------------------------------------------------------------------------------
// Joining

export type Credential =
  | { readonly kind: "password"; readonly password: string; readonly algorithm?: "argon2id" | "pbkdf2" }
  | { readonly kind: "recovery-code"; readonly code: string }
  | ({ readonly kind: "passkey" } & PasskeyOutput);

export interface JoinRequest {
  /** The relay's address. */
  readonly url: string;
  readonly account: string;
  readonly deviceName: string;
  readonly credential: Credential;
}

export interface Progress {
  readonly phase: "unlocking" | "verifying" | "downloading" | "merging" | "uploading" | "saving";
  readonly done: number;
  /** 0 if it is not known. */
  readonly total: number;
}

export interface Observer {
  readonly onProgress?: (progress: Progress) => void;
  /** In pairing: show this, as the other device does, while it waits for its user. */
  readonly onAnswered?: (applicant: Applicant) => void;
  readonly signal?: AbortSignal;
}

/** What a pairing link says, to show before it is used. */
export interface PairingDetails {
  readonly url: string;
  readonly account: string;
  /** Milliseconds since 1970, like every time here. */
  readonly expires: number;
}

/** The functions that `index.ts` exports. A join resolves once the notes are here; if it fails, try `open` first. */
export interface Core {
  /** Throws `no_vault` if the storage is empty. It never makes a key, and does not use the network. */
  open(platform: Platform): Promise<Vault>;
  join(platform: Platform, request: JoinRequest, observer?: Observer): Promise<Vault>;
  joinByPairing(platform: Platform, link: string, deviceName: string, observer?: Observer): Promise<Vault>;
  inspectPairingLink(link: string): Promise<PairingDetails>;
}

// ---------------------------------------------------------------------------------------------------------------------
// Notes

/** 32 hexadecimal digits. A note keeps it through renames. */
export type NoteId = string;

export interface Note {
  readonly id: NoteId;
  /** Names between slashes. A byte that is not UTF-8 appears as a lone surrogate, and may be passed back as such. */
  readonly path: string;
  /** A `folder` is an empty one's placeholder; other folders show only in paths. Only `text` is always here. */
  readonly kind: "text" | "attachment" | "folder";
  readonly size: number;
  readonly modified: number;
  /** The content's SHA-256 in hexadecimal. */
  readonly hash: string;
  /** Set for a conflict copy. */
  readonly conflictOf: NoteId | null;
  readonly isUnsent: boolean;
}

/** Names the note and the bytes that an editor started from. It is opaque, and holds while the vault is open. */
export type Base = string;

export interface NoteContent {
  readonly note: Note;
  readonly bytes: Bytes;
  /** Null unless the bytes are UTF-8 without a NUL. It keeps a byte order mark and every line ending. */
  readonly text: string | null;
  readonly base: Base;
  /** The latest version is damaged, and these are the bytes of the last good one. */
  readonly isStandIn: boolean;
}

export interface WriteReceipt {
  /** `merged`: the note also has changes that the writer has not seen. `conflict`: the bytes are in a copy. */
  readonly outcome: "saved" | "merged" | "conflict";
  /** The note that holds the bytes. */
  readonly note: Note;
  /** For a later text that is made from the very bytes that were written. */
  readonly base: Base;
}

export interface SearchHit {
  readonly note: Note;
  readonly matchesPath: boolean;
  /** Up to three lines that have the text, counted from 1, each cut to about 200 characters. */
  readonly lines: readonly { readonly line: number; readonly text: string }[];
}

export interface Conflict {
  readonly copy: Note;
  /** Null if the note has been deleted. */
  readonly note: Note | null;
  /** The device that the copy's name gives. */
  readonly deviceName: string | null;
}

export interface Revision {
  /** The log's entry. */
  readonly revision: number;
  readonly kind: "added" | "edited" | "renamed" | "deleted";
  readonly path: string;
  readonly previousPath: string | null;
  readonly size: number;
  readonly deviceName: string;
  readonly time: number;
}

export interface DeletedNote {
  readonly id: NoteId;
  readonly path: string;
  readonly size: number;
  readonly deviceName: string;
  readonly time: number;
}

// ---------------------------------------------------------------------------------------------------------------------
// Members and status

export interface Member {
  /** Twelve hexadecimal digits, the same on every device. */
  readonly id: string;
  readonly kind: "device" | "password" | "recovery-code" | "passkey" | "secret";
  /** Another member chose it. */
  readonly label: string;
  readonly added: number;
  readonly isThisDevice: boolean;
  readonly isReadOnly: boolean;
  /** A device that has signed out. */
  readonly hasLeft: boolean;
  /** A passkey's, for `allowing` and `excluding`. */
  readonly credentialId: Bytes | null;
}

export interface PairingOffer {
  /** A secret, to show as text and as a QR code. */
  readonly link: string;
  readonly expires: number;
  /** Any device can guess at a password offline. Tell the user before they pair someone else's. */
  readonly hasPassword: boolean;
  /** One that has been changed or removed opens nothing, but can be guessed at all the same. */
  readonly hasFormerPassword: boolean;
}

export interface Applicant {
  /** What the user compares on the two devices. It covers the link, and the new device's keys and name. */
  readonly code: string;
  readonly memberId: string;
  readonly name: string;
}

export interface Status {
  readonly url: string;
  readonly account: string;
  readonly deviceId: string;
  readonly deviceName: string;
  /** Of the last verified entry, as the command prints it. */
  readonly fingerprint: string;
  readonly isReadOnly: boolean;
  readonly isRevoked: boolean;
  readonly isSyncing: boolean;
  readonly notes: number;
  /** Notes with changes that the relay has not confirmed. */
  readonly unsent: number;
  readonly conflicts: number;
  readonly lastSync: number | null;
  /** Why the last sync failed. Null after one that worked. */
  readonly failure: Failure | null;
  /** What only a Linux device can do, and is needed now. */
  readonly needsLinux: { readonly job: "repair" | "prune" | "checkpoint"; readonly message: string } | null;
  readonly usage: { readonly used: number; readonly quota: number } | null;
}

export type VaultEvent =
  /** After the commit. `changed` has the new, edited and renamed notes, and those whose `isUnsent` changed. */
  | {
      readonly type: "notes";
      readonly changed: readonly Note[];
      readonly removed: readonly NoteId[];
      readonly origin: "local" | "sync";
    }
  | { readonly type: "status"; readonly status: Status }
  /** Null when the work has ended. */
  | { readonly type: "progress"; readonly progress: Progress | null }
  /** Something to tell the user once. */
  | { readonly type: "notice"; readonly kind: "conflict" | "member" | "warning"; readonly message: string };

/** One device. A change is durable when its promise resolves, and never waits for the network. */
export interface Vault {
  /** Returns the function that ends the subscription. */
  subscribe(listener: (event: VaultEvent) => void): () => void;
  status(): Promise<Status>;

  /** In the order of their paths. */
  list(): Promise<Note[]>;
  /** Fetches an attachment that is not here, which may fail as `unreachable`. */
  read(id: NoteId): Promise<NoteContent>;
  /** The note's bytes, with no use of the network. Null if they are not here, or the note is gone. */
  readHeld(id: NoteId): Promise<Bytes | null>;
  /** Finds a literal text in paths and texts, whatever its case. Matches in paths come first. The default limit is 100. */
  search(query: string, limit?: number): Promise<SearchHit[]>;

  /** Adds a note or an attachment, of at most 256 MiB. */
  create(path: string, content: Bytes | string): Promise<WriteReceipt>;
  createFolder(path: string): Promise<Note>;
  /** Merges with whatever the note has gained since `base`, and brings it back if it was deleted. */
  write(base: Base, content: Bytes | string): Promise<WriteReceipt>;
  rename(id: NoteId, path: string): Promise<Note>;
  renameFolder(path: string, target: string): Promise<void>;
  delete(id: NoteId): Promise<void>;
  deleteFolder(path: string): Promise<void>;

  /** The latest first. Like `history`, it may fetch the older entries that this device has not read. */
  trash(): Promise<DeletedNote[]>;
  /** Never replaces anything: fails as `path_taken`, and then takes another path. */
  undelete(id: NoteId, path?: string): Promise<Note>;
  /** The latest first. To restore one, `write` its bytes. */
  history(id: NoteId): Promise<Revision[]>;
  /** For a deletion, the bytes that were deleted. */
  readRevision(id: NoteId, revision: number): Promise<Bytes>;

  conflicts(): Promise<Conflict[]>;
  /** Keeps the note, the copy's bytes in the note, or both as notes; or gives the note a content of the user's own. */
  resolve(copy: NoteId, choice: "note" | "copy" | "both" | { readonly content: Bytes | string }): Promise<void>;

  /** Pulls, merges and pushes once. */
  sync(): Promise<void>;
  /** From now on, waits for news, sends changes soon after they are made, and retries. Failures go into the status. */
  startLive(): Promise<void>;
  stopLive(): Promise<void>;

  members(): Promise<Member[]>;
  enrolPasskey(passkey: PasskeyOutput, label: string, credential: Credential): Promise<Member>;
  /** Removes a device or a credential, and rotates the content key. */
  revoke(memberId: string, credential: Credential): Promise<void>;
  rotate(credential: Credential): Promise<void>;

  /** Starts to pair another device. One pairing runs at a time. */
  offerPairing(): Promise<PairingOffer>;
  /** Resolves once a device has used the link. */
  awaitApplicant(): Promise<Applicant>;
  approvePairing(credential: Credential, options?: { readonly isReadOnly?: boolean }): Promise<Member>;
  /** Withdraws the link, or declines the applicant. */
  cancelPairing(): Promise<void>;

  /**
   * Sends what is unsent, tells the vault that this device has left, and closes. The caller then wipes the storage.
   * With `force`, it goes on if the relay cannot be told, or changes would be lost.
   */
  signOut(options?: { readonly force?: boolean }): Promise<void>;
  /** Ends all requests, and resolves once nothing more will be written. */
  close(): Promise<void>;
}
