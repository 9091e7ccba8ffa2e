import type { Bytes } from "../core/api";
import { h } from "./dom";

/** Lets the user choose files. Resolves with none if they give up. */
export function chooseFiles(accept: string): Promise<File[]> {
  return new Promise((resolve) => {
    const finish = (): void => {
      resolve([...(chooser.files ?? [])]);
      chooser.remove();
    };
    const chooser = h("input", {
      type: "file",
      accept,
      multiple: true,
      hidden: true,
      onchange: finish,
      oncancel: finish,
    });
    document.body.append(chooser);
    chooser.click();
  });
}

/** Its type is one that no browser shows, so that nothing in it can run in this origin. */
export function download(name: string, content: Blob | Bytes | string): void {
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: address, download: name.toWellFormed() }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
