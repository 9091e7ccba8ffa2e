import type { Progress } from "../core/api";

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function describeSize(bytes: number): string {
  if (bytes < 1000) return counted(bytes, "byte");
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${" kMGT"[power]}B`;
}

const TIME: Intl.DateTimeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY: Intl.DateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** The time of day if that is today, and otherwise the day. Another device chose it, so it may be no time at all. */
export function describeDay(time: number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "an unknown time";
  return (date.toDateString() === new Date().toDateString() ? TIME : DAY).format(date).replaceAll(" ", "\u00a0");
}

export function describeTime(time: number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime())
    ? "an unknown time"
    : `${DAY.format(date)}, ${TIME.format(date).replaceAll(" ", "\u00a0")}`;
}

const PHASES: Record<Progress["phase"], string> = {
  unlocking: "Unlocking the vault…",
  verifying: "Checking the history…",
  downloading: "Downloading…",
  merging: "Merging…",
  uploading: "Sending…",
  saving: "Saving…",
};

export function describeProgress(progress: Progress | null): string {
  return progress === null ? "Working…" : PHASES[progress.phase];
}
