// Moves the unsent changes onto a later ledger.

import { type Change, citedBy } from "../format/manifest";
import { isAttachment } from "../format/places";
import { sameContent, sameVersion } from "../format/version";
import { soundContent } from "../log/ledger";
import type { Outcome } from "../log/replay";
import { type Edit, plainEdit } from "./edit";
import { followFolders } from "./folder-moves";
import type { NoteRecord } from "./note-tree";
import type { Notebook, Write } from "./notebook";
import { type Author, Reconciler } from "./reconciler";

/** A write that was in flight, and the entry that it became. */
export interface Arrival {
  readonly sequence: number;
  readonly write: Write;
}

/** Returns the conflict copies that it made. */
export async function rebase(
  draft: Notebook,
  outcome: Outcome,
  arrival: Arrival | null,
  author: Author,
): Promise<NoteRecord[]> {
  const old = draft.ledger;
  const before = old.versions();
  const isValid = arrival && !outcome.ledger.coverage.rejected.includes(arrival.sequence);
  for (const sent of isValid ? arrival.write.edits : []) {
    draft.recordSent(sent);
    if (sent.version) before.set(sent.id, sent.version);
    else before.delete(sent.id);
  }
  const edits = withdraw(draft, outcome, arrival);

  for (const [hash, text] of outcome.texts) draft.addedTexts.set(hash, text);
  draft.reset(outcome.ledger);
  const reconciler = new Reconciler(draft, author);
  await reconciler.reconcile(followFolders(edits, before, draft.tree.versions));
  draft.tidyWastebasket(author.now());

  // An unsent change may bring back an attachment that the log has dropped meanwhile.
  const wanted = draft.unsentHashes();
  for (const { id } of edits) {
    const note = old.notes.get(id);
    const stored = note && soundContent(note);
    if (stored && isAttachment(stored) && wanted.has(stored.content.hash))
      draft.places.set(stored.content.hash, stored);
  }
  return reconciler.copies;
}

/** The unsent edits, adjusted for what the new entries show. */
function withdraw(draft: Notebook, outcome: Outcome, arrival: Arrival | null): Edit[] {
  const edits = new Map(draft.unsentEdits().map((edit) => [edit.id, edit]));
  for (const id of outcome.disowned) {
    const version = draft.tree.get(id);
    if (version && !edits.has(id)) edits.set(id, plainEdit(id, null, version));
  }
  for (const { sequence, manifest, isMine } of outcome.echoes) {
    for (const change of sequence === arrival?.sequence ? [] : manifest.changes) {
      const edit = edits.get(change.id);
      const adjusted = edit && allowFor(change, edit, isMine);
      if (adjusted) edits.set(change.id, adjusted);
      else edits.delete(change.id);
    }
  }
  // What the entries in a gap held of this device's own work can no longer be seen.
  const doubtsAll = outcome.unseenOwn.some((sequence) => sequence !== arrival?.sequence);
  return Array.from(edits.values(), (edit): Edit => {
    const mustHide = edit.version && outcome.deletedWhilePrivate.wouldExpose(edit.id, edit.base, edit.version);
    const version = edit.version && mustHide ? { ...edit.version, isPrivate: true } : edit.version;
    return { ...edit, version, isBaseInDoubt: doubtsAll || edit.isBaseInDoubt === true };
  });
}

/**
 * Adjusts an edit for a change that may hold some of its work: one that this device wrote but forgot, since its data
 * came back from a backup, or one that a repair brought over. Null if the change has dealt with it.
 */
function allowFor(change: Change, edit: Edit, isMine: boolean): Edit | null {
  const latest = edit.version?.content;
  const wasSuperseded = latest !== undefined && change.drafts.includes(latest.hash);
  if (isMine && (sameContent(latest, change.version?.content) || wasSuperseded)) return null;
  const kept = new Map(citedBy(change).map(({ content }) => [content.hash, content]));
  const { parents, drafts } = edit.ancestry;
  const lineage = [...parents.map((parent) => parent.hash), ...drafts, ...(latest ? [latest.hash] : [])];
  const shared = lineage.flatMap((hash) => kept.get(hash) ?? []).at(-1);
  // A new note never had the other side's flag, so it has not taken it away.
  const start = edit.base ?? (change.version && { ...change.version, isPrivate: false });
  const base = shared && start ? { ...start, content: shared } : edit.base;
  // Only an edit with no past of its own cannot have reached the log in another form.
  const isInDoubt = edit.isBaseInDoubt === true || isMine || lineage.length > 1 || !sameVersion(base, edit.base);
  return { ...edit, base, isBaseInDoubt: isInDoubt };
}
