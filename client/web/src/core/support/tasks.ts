import { cancelled } from "./errors";

/** Runs tasks one at a time, in the order in which they came. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  run<Value>(task: () => Promise<Value>): Promise<Value> {
    const result = this.last.then(task);
    this.last = result.catch(() => undefined);
    return result;
  }
}

/** Calls `listener` when any of the signals aborts, or at once if one has. Returns the function that stops that. */
export function onAbort(signals: readonly (AbortSignal | undefined)[], listener: () => void): () => void {
  for (const signal of signals) signal?.addEventListener("abort", listener);
  if (signals.some((signal) => signal?.aborted)) listener();
  return () => {
    for (const signal of signals) signal?.removeEventListener("abort", listener);
  };
}

/** Throws `cancelled` if a signal aborts first. */
export async function sleep(milliseconds: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let release = (): void => undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      timer = setTimeout(resolve, milliseconds);
      release = onAbort(signals, () => reject(cancelled()));
    });
  } finally {
    clearTimeout(timer);
    release();
  }
}

/** Runs of items that weigh at most `limit` together. A heavier item is alone in its run. */
export function batches<Item>(items: Iterable<Item>, limit: number, weigh: (item: Item) => number = () => 1): Item[][] {
  const runs: Item[][] = [];
  let run: Item[] = [];
  let room = 0;
  for (const item of items) {
    const weight = weigh(item);
    if (weight > room || runs.length === 0) {
      run = [];
      runs.push(run);
      room = limit;
    }
    run.push(item);
    room -= weight;
  }
  return runs;
}
