// A path is bytes. As a string it has U+DC80 to U+DCFF for each byte that is not UTF-8, so that none is lost.

import type { Bytes } from "../api";
import { concat, fromUtf8, utf8 } from "../support/bytes";
import { LIMITS } from "./limits";

const STRAY_BASE: number = 0xdc00;
const STRAY: RegExp = /([\udc80-\udcff])/u;

export function pathFromBytes(bytes: Bytes): string {
  const whole = fromUtf8(bytes);
  if (whole !== null) return whole;
  let path = "";
  for (let place = 0; place < bytes.length; ) {
    const first = bytes[place] as number;
    const size = first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    const character = fromUtf8(bytes.subarray(place, place + size));
    path += character ?? String.fromCharCode(STRAY_BASE + first);
    place += character === null ? 1 : size;
  }
  return path;
}

export function pathBytes(path: string): Bytes {
  if (!STRAY.test(path)) return utf8(path);
  const parts = path.split(STRAY);
  return concat(parts.map((part, place) => (place % 2 ? Uint8Array.of(part.charCodeAt(0) - STRAY_BASE) : utf8(part))));
}

/** The one string that stands for the same bytes. */
export function canonicalPath(path: string): string {
  return pathFromBytes(pathBytes(path));
}

/** Why no note may have this path, if so. */
export function pathProblem(path: string): string | null {
  if (isLonger(path, LIMITS.path)) return `it is longer than ${LIMITS.path} bytes`;
  if (path.includes("\0")) return "it has a NUL byte";
  const names = path.split("/");
  if (names.length > LIMITS.depth) return `it is more than ${LIMITS.depth} folders deep`;
  for (const name of names) {
    if (isLonger(name, LIMITS.name)) return `a name in it is longer than ${LIMITS.name} bytes`;
    if (name === "" || name === "." || name === "..") return "it must be relative, with no empty name, '.' or '..'";
    if (name === ".notewrap" || name.startsWith(".notewrap-tmp-")) return "Notewrap keeps that name for its own files";
  }
  return null;
}

function isLonger(text: string, bytes: number): boolean {
  return text.length * 3 > bytes && pathBytes(text).length > bytes;
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Null at the top level. */
export function parentOf(path: string): string | null {
  const slash = path.lastIndexOf("/");
  return slash < 0 ? null : path.slice(0, slash);
}

/** The folders above it, nearest first. */
export function ancestorsOf(path: string): string[] {
  const folders: string[] = [];
  for (let folder = parentOf(path); folder !== null; folder = parentOf(folder)) folders.push(folder);
  return folders;
}

export function isInside(path: string, folder: string): boolean {
  return path.startsWith(`${folder}/`);
}

/** The same place under another folder. The path must be `source` or inside it. */
export function moved(path: string, source: string, target: string): string {
  return target + path.slice(source.length);
}

/** For sorting. It is the order of the bytes, except between U+E000 to U+FFFF and what needs surrogates. */
export function compare(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}
