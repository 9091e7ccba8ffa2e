// What the tabs and the worker say to each other. One worker is the device, however many tabs are open.

import {
  type Applicant,
  type Failure,
  type JoinRequest,
  type PairingDetails,
  type Progress,
  VaultError,
  type VaultEvent,
} from "../core/api";
import type { LockPrompt, LockSecret } from "../storage/lock";

export type State =
  | { readonly phase: "starting" }
  /** Another worker is the device: one of another version, or of a tab in a browser that shares none. */
  | { readonly phase: "elsewhere" }
  | { readonly phase: "empty"; readonly wasEvicted: boolean }
  | { readonly phase: "joining"; readonly progress: Progress | null; readonly applicant: Applicant | null }
  | { readonly phase: "locked"; readonly prompt: LockPrompt }
  | { readonly phase: "open"; readonly lock: LockPrompt["kind"] }
  | { readonly phase: "broken"; readonly failure: Failure };

export type Joining = JoinRequest | { readonly link: string; readonly deviceName: string };

/** All that a tab can ask of the worker, beside the vault's own methods. */
export interface DeviceControls {
  inspectPairingLink(link: string): Promise<PairingDetails>;
  join(joining: Joining, lock: LockSecret): Promise<void>;
  cancelJoin(): Promise<void>;
  /** Looks at the storage again, after a failure. */
  retry(): Promise<void>;
  unlock(secret: LockSecret): Promise<void>;
  lock(): Promise<void>;
  changeLock(secret: LockSecret): Promise<void>;
  /** Says that the user is here, which puts off the automatic lock. */
  noteActivity(): Promise<void>;
  signOut(force: boolean): Promise<void>;
  /** Wipes a storage that cannot be opened. */
  erase(): Promise<void>;
}

export const IDLE_MINUTES: number = 15;

export interface Call {
  readonly id: number;
  readonly target: "device" | "vault" | "wasm";
  readonly method: string;
  readonly values: readonly unknown[];
}

export type News = { readonly type: "state"; readonly state: State } | VaultEvent;

export type Message =
  /** The worker holds the Web Lock of this name for as long as it lives. */
  | { readonly type: "hello"; readonly lifeline: string }
  | { readonly type: "result"; readonly id: number; readonly value: unknown }
  | { readonly type: "failure"; readonly id: number; readonly failure: Failure }
  | News;

export function failureOf(error: unknown): Failure {
  if (error instanceof VaultError) return { code: error.code, message: error.message };
  const cause = error instanceof Error ? error.message : String(error);
  return { code: "failed", message: `Something went wrong (${cause}). Reload, and try again.` };
}
