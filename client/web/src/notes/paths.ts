// A path is names between slashes. The top folder's path is empty.

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

export function inFolder(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

/** In small letters and with no dot, or empty. */
export function extensionOf(path: string): string {
  return /[^/]\.([a-z0-9]{1,10})$/i.exec(path)?.[1]?.toLowerCase() ?? "";
}

export function isMarkdown(path: string): boolean {
  return ["md", "markdown"].includes(extensionOf(path));
}

/** The name, without `.md`. */
export function titleOf(path: string): string {
  return nameOf(path).replace(/(?<=.)\.md$/i, "");
}

/** Adds `.md`, unless the name ends like another kind of text. */
export function asNotePath(path: string): string {
  return ["md", "markdown", "txt", "org", "json", "csv"].includes(extensionOf(path)) ? path : `${path}.md`;
}

/** Puts `suffix` before the extension. */
export function withSuffix(path: string, suffix: string): string {
  const extension = extensionOf(path);
  const end = extension === "" ? path.length : path.length - extension.length - 1;
  return path.slice(0, end) + suffix + path.slice(end);
}

/** The present time in UTC, in a form that any file system takes. */
export function timeInName(): string {
  return new Date().toISOString().slice(0, 19).replace("T", " ").replaceAll(":", ".");
}

/** Follows `.` and `..` from a folder. Null if that leaves the vault. */
export function resolved(folder: string, target: string): string | null {
  const names = folder === "" || target.startsWith("/") ? [] : folder.split("/");
  for (const name of target.split("/")) {
    if (name === "" || name === ".") continue;
    if (name !== "..") names.push(name);
    else if (names.pop() === undefined) return null;
  }
  return names.join("/");
}
