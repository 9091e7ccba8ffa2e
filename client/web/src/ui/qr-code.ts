import qrcode from "qrcode-generator";
import { svg } from "./dom";

/** The most ASCII characters that a QR code holds. */
const CAPACITY: number = 2953;
const MARGIN: number = 4;

/** Null if the text is too long. */
export function qrCode(text: string, label: string): SVGElement | null {
  if (text.length > CAPACITY) return null;
  const code = qrcode(0, "L");
  code.addData(text);
  code.make();
  const size = code.getModuleCount();
  let squares = "";
  for (let row = 0; row < size; row++) {
    for (let column = 0; column < size; column++) {
      if (code.isDark(row, column)) squares += `M${column + MARGIN} ${row + MARGIN}h1v1h-1z`;
    }
  }
  const side = size + 2 * MARGIN;
  const attributes = { viewBox: `0 0 ${side} ${side}`, class: "qr-code", role: "img", "aria-label": label };
  return svg("svg", attributes, svg("path", { d: squares }));
}
