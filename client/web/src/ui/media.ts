import type { Bytes } from "../core/api";
import { extensionOf } from "../notes/paths";
import { h } from "./dom";

const SVG: string = "image/svg+xml";

const TYPES: ReadonlyMap<string, string> = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
  ["avif", "image/avif"],
  ["heic", "image/heic"],
  ["bmp", "image/bmp"],
  ["svg", SVG],
  ["mp3", "audio/mpeg"],
  ["m4a", "audio/mp4"],
  ["ogg", "audio/ogg"],
  ["wav", "audio/wav"],
  ["mp4", "video/mp4"],
  ["webm", "video/webm"],
]);

export function isMedia(path: string): boolean {
  return TYPES.has(extensionOf(path));
}

function dataAddress(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Shows pictures, sound and film, and frees their bytes when it is disposed. */
export class MediaShelf {
  private readonly addresses: string[] = [];

  async element(path: string, bytes: Bytes, label: string): Promise<HTMLElement> {
    const type = TYPES.get(extensionOf(path)) ?? "application/octet-stream";
    const blob = new Blob([bytes], { type });
    // A blob's address has this origin, so an SVG that was opened in a tab of its own could act as the app.
    if (type === SVG) return h("img", { src: await dataAddress(blob), alt: label });
    const src = URL.createObjectURL(blob);
    this.addresses.push(src);
    if (type.startsWith("image/")) return h("img", { src, alt: label });
    return h(type.startsWith("audio/") ? "audio" : "video", { src, controls: true, "aria-label": label });
  }

  dispose(): void {
    for (const address of this.addresses.splice(0)) URL.revokeObjectURL(address);
  }
}
