import { isInside } from "../format/path";
import type { Version } from "../format/version";
import type { Edit } from "../notes/edit";

/** The wanted edits that can go up while the others wait. One that needs a path which those would vacate waits too. */
export function shipment(edits: readonly Edit[], isWanted: (edit: Edit) => boolean): Edit[] {
  const going = new Set(edits.filter(isWanted));
  const staying = edits.filter((edit) => !going.has(edit));
  for (const { base, version } of staying) {
    if (!base || (base.path === version?.path && (base.kind === "folder") === (version.kind === "folder"))) continue;
    for (const edit of going) {
      if (!edit.version || !collide(base, edit.version)) continue;
      going.delete(edit);
      staying.push(edit);
    }
  }
  return [...going];
}

function collide(one: Version, other: Version): boolean {
  const covers = (file: Version, inner: Version): boolean => file.kind !== "folder" && isInside(inner.path, file.path);
  return one.path === other.path || covers(one, other) || covers(other, one);
}
