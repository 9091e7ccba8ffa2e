import { VaultError } from "../core/api";
import { button } from "./controls";
import { dialog } from "./dialogs";
import { h } from "./dom";
import { chooseFiles } from "./files";

declare class BarcodeDetector {
  constructor(options: { formats: string[] });
  detect(source: ImageBitmapSource): Promise<{ rawValue: string }[]>;
}

export function canScan(): boolean {
  return "BarcodeDetector" in self;
}

async function codeIn(source: ImageBitmapSource): Promise<string | null> {
  const codes = await new BarcodeDetector({ formats: ["qr_code"] }).detect(source);
  return codes[0]?.rawValue ?? null;
}

/** Null if the user chooses none. */
export async function scanPicture(): Promise<string | null> {
  const [file] = await chooseFiles("image/*");
  if (file === undefined) return null;
  const code = await createImageBitmap(file).then(codeIn, () => null);
  if (code === null)
    throw new VaultError("invalid_input", "That picture shows no QR code. Try a sharper one, or paste the link.");
  return code;
}

/** Null if the user gives up. */
export async function scanWithCamera(): Promise<string | null> {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }).catch(() => {
    throw new VaultError("unsupported", "The camera is missing or not allowed. Choose a picture, or paste the link.");
  });
  const video = h("video", { class: "viewfinder", playsinline: true, "aria-label": "The camera’s picture" });
  const cancel = button("Cancel", () => element.close(), "quiet");
  const element = dialog("Point at the QR code", video, h("div", { class: "buttons" }, cancel));
  try {
    video.srcObject = stream;
    await video.play();
    while (element.open) {
      const code = await codeIn(video);
      if (code !== null) return code;
      await new Promise((resolve) => setTimeout(resolve, 150));
    }
    return null;
  } finally {
    element.close();
    for (const track of stream.getTracks()) track.stop();
  }
}
