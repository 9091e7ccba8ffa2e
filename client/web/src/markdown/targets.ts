/** Where a link or an image in a note points. */
export type Target =
  | { readonly kind: "vault"; readonly path: string; readonly heading: string }
  | { readonly kind: "outside"; readonly url: URL }
  | { readonly kind: "refused" };

const SCHEMES: readonly string[] = ["https:", "http:", "mailto:", "tel:"];

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function inVault(address: string, decode: (text: string) => string): Target {
  const [path = "", ...heading] = address.split("#");
  return { kind: "vault", path: decode(path).trim(), heading: decode(heading.join("#")).trim() };
}

/** Only the listed schemes lead outside. All that has no scheme is a path in the vault, and never reaches the browser. */
export function targetOf(address: string): Target {
  if (!URL.canParse(address)) return inVault(address, decoded);
  const url = new URL(address);
  return SCHEMES.includes(url.protocol) ? { kind: "outside", url } : { kind: "refused" };
}

/** Reads what stands between a wiki link's brackets. */
export function wikiTargetOf(content: string): { readonly target: Target; readonly label: string } {
  const [address = "", ...label] = content.split(/\\?\|/);
  return { target: inVault(address, (text) => text), label: label.join("|").trim() || address.trim() };
}

/** The address of a path in a Markdown link. */
export function addressOf(path: string): string {
  return path.replace(/[\s%#()<>\\:&]/g, (character) =>
    "()".includes(character) ? `%${character.charCodeAt(0).toString(16)}` : encodeURIComponent(character),
  );
}

/** The form in which a heading and a link to it are compared. */
export function slugOf(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
}
