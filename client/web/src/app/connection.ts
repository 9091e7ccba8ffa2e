import { type Vault, VaultError } from "../core/api";
import type { Modules } from "../wasm";
import type { Call, DeviceControls, Message, News, State } from "../worker/protocol";
import { scriptAddress } from "./scripts";

export type RemoteVault = Omit<Vault, "subscribe" | "signOut" | "close">;

interface Waiter {
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: VaultError) => void;
}

/** A tab's line to the worker that is the device. If the system ends that worker, this starts another. */
export class Connection {
  readonly device: DeviceControls = this.remote("device");
  readonly vault: RemoteVault = this.remote("vault");
  readonly wasm: Pick<Modules, "unifiedDiff" | "replacements"> = this.remote("wasm");
  state: State = { phase: "starting" };
  /** How often the vault has closed under this tab, by a lock or with its worker. */
  generation: number = 0;
  private readonly listeners: Set<(news: News) => void> = new Set();
  private readonly waiters: Map<number, Waiter> = new Map();
  private lastId: number = 0;
  private port: MessagePort | Worker = this.connect();

  /** The listener is removed when the signal aborts. */
  listen(listener: (news: News) => void, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    this.listeners.add(listener);
    signal?.addEventListener("abort", () => this.listeners.delete(listener));
  }

  private connect(): MessagePort | Worker {
    const address = scriptAddress("worker.js");
    const worker = "SharedWorker" in self ? new SharedWorker(address, { name: BUILD_VERSION }) : new Worker(address);
    const port = "port" in worker ? worker.port : worker;
    port.onmessage = (event: MessageEvent<Message>) => this.receive(event.data);
    worker.onerror = () => {
      if (this.state.phase !== "starting") return;
      const message = "A part of the app, worker.js, did not start. Reload when you are online.";
      this.receive({ type: "state", state: { phase: "broken", failure: { code: "unreachable", message } } });
    };
    return port;
  }

  private reconnect(): void {
    const error = new VaultError(
      "failed",
      "The browser interrupted Notewrap. Check whether that was done, and try again.",
    );
    for (const waiter of this.waiters.values()) waiter.reject(error);
    this.waiters.clear();
    this.receive({ type: "state", state: { phase: "starting" } });
    this.port = this.connect();
  }

  private receive(message: Message): void {
    if (message.type === "hello") {
      void navigator.locks.request(message.lifeline, { mode: "shared" }, () => this.reconnect());
    } else if (message.type === "result" || message.type === "failure") {
      const waiter = this.waiters.get(message.id);
      this.waiters.delete(message.id);
      if (message.type === "result") waiter?.resolve(message.value);
      else waiter?.reject(new VaultError(message.failure.code, message.failure.message));
    } else {
      if (message.type === "state") this.enter(message.state);
      for (const listener of [...this.listeners]) listener(message);
    }
  }

  private enter(state: State): void {
    if (this.state.phase === "open" && state.phase !== "open") this.generation++;
    this.state = state;
  }

  private remote<Target extends object>(target: Call["target"]): Target {
    const call = (method: string, values: unknown[]): Promise<unknown> =>
      new Promise((resolve, reject) => {
        this.lastId++;
        this.waiters.set(this.lastId, { resolve, reject });
        this.port.postMessage({ id: this.lastId, target, method, values } satisfies Call);
      });
    return new Proxy({} as Target, {
      get:
        (_, method: string) =>
        (...values: unknown[]) =>
          call(method, values),
    });
  }
}
