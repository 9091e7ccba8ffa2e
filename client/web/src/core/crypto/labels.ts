import type { Bytes } from "../api";
import { Writer } from "../support/binary";
import { hkdf } from "./primitives";

/** A text stands for its UTF-8, and a number for its encoding. */
export type Field = Bytes | string | number;

/** `L` of docs/formats.md: the input of every signature, context and derivation. */
export function labelled(label: string, ...fields: Field[]): Bytes {
  const writer = new Writer().text(`notewrap/1/${label}`);
  for (const field of fields) {
    if (typeof field === "string") writer.text(field);
    else writer.bytes(typeof field === "number" ? new Writer().number(field).result : field);
  }
  return writer.result;
}

/** `K` of docs/formats.md. */
export function derive(secret: Bytes, label: string, ...fields: Field[]): Promise<Bytes> {
  return hkdf(secret, labelled(label, ...fields));
}
