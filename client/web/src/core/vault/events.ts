import type { Progress, VaultEvent } from "../api";
import type { Reporter } from "../sync/context";

type Listener = (event: VaultEvent) => void;

const NOTICES_KEPT: number = 100;

/** Hands events to the listeners. Notices wait for the first, since a join has some before anyone can listen. */
export class Events implements Reporter {
  /** For whoever watches a join. */
  onProgress: ((progress: Progress) => void) | undefined;
  private readonly listeners: Set<Listener> = new Set();
  private unheard: VaultEvent[] = [];
  private isBusy: boolean = false;

  subscribe(listener: Listener): () => void {
    this.listeners.add(listener);
    for (const event of this.unheard.splice(0)) this.emit(event);
    return () => this.listeners.delete(listener);
  }

  get hasListeners(): boolean {
    return this.listeners.size > 0;
  }

  emit(event: VaultEvent): void {
    for (const listener of [...this.listeners]) {
      try {
        listener(event);
      } catch (error) {
        // A listener's fault must not break off the job that has the news.
        console.error(error);
      }
    }
  }

  progress(phase: Progress["phase"], done: number, total: number): void {
    this.isBusy = true;
    this.onProgress?.({ phase, done, total });
    this.emit({ type: "progress", progress: { phase, done, total } });
  }

  endProgress(): void {
    if (this.isBusy) this.emit({ type: "progress", progress: null });
    this.isBusy = false;
  }

  notice(kind: "conflict" | "member" | "warning", message: string): void {
    const event = { type: "notice", kind, message } as const;
    if (this.hasListeners) this.emit(event);
    else this.unheard = [...this.unheard, event].slice(-NOTICES_KEPT);
  }
}
