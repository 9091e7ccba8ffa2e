import type { Platform, Progress } from "../api";
import { BlobSource } from "../log/blob-source";
import { EntryReader } from "../log/entry-reader";
import type { LogFetcher } from "../log/log-fetcher";

/** How a job tells the user what goes on. */
export interface Reporter {
  progress(phase: Progress["phase"], done: number, total: number): void;
  notice(kind: "conflict" | "member" | "warning", message: string): void;
}

/** A reader for one job. What it has fetched goes with it. */
export function newEntryReader(fetcher: LogFetcher, platform: Platform, reporter: Reporter): EntryReader {
  const onProgress = (done: number, total: number): void => reporter.progress("downloading", done, total);
  return new EntryReader(
    fetcher,
    new BlobSource(fetcher.log, fetcher.client, platform.storage, onProgress),
    platform.wasm,
  );
}
