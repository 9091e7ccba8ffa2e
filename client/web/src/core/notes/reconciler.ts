import type { NoteId, Platform } from "../api";
import { type Content, looksAlike, NO_CONTENT, sameContent, sameVersion, type Version } from "../format/version";
import { hex } from "../support/bytes";
import { conflictPath, conflictTag } from "./conflict-name";
import { ContentMerger } from "./content-merger";
import { type Ancestry, addAncestry, conflictAncestry, type Edit, NO_ANCESTRY } from "./edit";
import { IGNORE_PATH } from "./ignore-file";
import type { NoteRecord } from "./note-tree";
import type { Notebook } from "./notebook";
import { plan } from "./planner";

/** The device, as far as a change to the notes needs it. */
export interface Author extends Pick<Platform, "wasm" | "now" | "random"> {
  readonly deviceName: string;
}

interface Outcome {
  readonly id: NoteId;
  /** What the notebook had before. */
  readonly old: Version | null;
  /** Whether the writer made the note, rather than editing one that is gone. */
  readonly isCreated: boolean;
  version: Version | null;
  ancestry: Ancestry;
}

/**
 * Carries out the planner's decisions, as the Swift `Reconciler` does. Every edit enters a draft here: the user's, and
 * this device's unsent ones after a pull.
 */
export class Reconciler {
  /** The conflict copies that it has made. */
  readonly copies: NoteRecord[] = [];
  private readonly merger: ContentMerger;

  constructor(
    private readonly draft: Notebook,
    private readonly author: Author,
  ) {
    this.merger = new ContentMerger(draft, author.wasm);
  }

  /** Merges the edits into the notes, and adds the results to the outbox. */
  async reconcile(edits: readonly Edit[]): Promise<void> {
    const { draft } = this;
    const byId = new Map<NoteId, Outcome>();
    const losers: { version: Version; base: Content | undefined }[] = [];
    for (const given of edits) {
      const id = draft.record(given.id)?.id ?? given.id;
      const old = draft.tree.get(id);
      const isCreated = !old && !given.base && !given.isBaseInDoubt;
      const outcome = byId.get(id) ?? { id, old, isCreated, version: old, ancestry: NO_ANCESTRY };
      byId.set(id, outcome);
      const edit = this.mending(given, outcome);
      const loser = await this.decide(edit, outcome);
      if (loser) losers.push({ version: loser, base: edit.base?.content });
    }
    const outcomes = [...byId.values()].filter(
      ({ old, version, ancestry }) => !sameVersion(old, version) || ancestry.parents.length > 0,
    );

    // All that moves is lifted out first, so that notes can swap names.
    for (const { id } of outcomes) draft.tree.remove(id);
    for (const isStaying of [true, false]) {
      for (const { id, old, version, isCreated, ancestry } of outcomes) {
        if ((old?.path === version?.path) !== isStaying) continue;
        if (version) await this.place(id, version, isCreated);
        draft.recordChange(id, old, ancestry);
      }
    }
    for (const { version, base } of losers) {
      const id = hex(this.author.random(16));
      this.placeAside(id, version, draft.tree.obstacle(version) ?? version.path);
      draft.recordChange(id, null, conflictAncestry(base));
    }
  }

  /** An edit of a damaged note is an edit of its last good content, and so writes the note anew. */
  private mending(edit: Edit, outcome: Outcome): Edit {
    const note = this.draft.ledger.notes.get(outcome.id);
    const damaged = note?.version.content;
    if (!note?.damage || !damaged || !sameContent(outcome.version?.content, damaged)) return edit;
    const baseIsGood = edit.base && !sameContent(edit.base.content, damaged);
    const good = note.damage.standIn?.content ?? (baseIsGood ? edit.base.content : NO_CONTENT);
    const mend = (version: Version | null): Version | null =>
      version && sameContent(version.content, damaged) ? { ...version, content: good } : version;
    outcome.version = mend(outcome.version);
    return { ...edit, base: mend(edit.base), version: this.draft.text(damaged) ? edit.version : mend(edit.version) };
  }

  /** Updates the outcome, and returns the conflict copy if one is needed. */
  private async decide(edit: Edit, outcome: Outcome): Promise<Version | null> {
    const local = edit.version;
    const { version: remote, mergesContents } = plan(edit.base, local, outcome.version);
    outcome.ancestry = addAncestry(outcome.ancestry, edit.ancestry);
    outcome.version = remote;
    if (!mergesContents || !local || !remote) return null;
    const merged = await this.merger.merge(edit, remote, local.content);
    if (!merged) return { ...local, path: remote.path, conflictOf: outcome.id, isPrivate: remote.isPrivate };
    const parents = this.parentsOf(merged, { id: outcome.id, version: remote }, local.content);
    outcome.ancestry = addAncestry(outcome.ancestry, { parents, drafts: [local.content.hash] });
    outcome.version = { ...remote, content: merged, modified: Math.max(local.modified, remote.modified) };
    return null;
  }

  /** The other side is in history already, unless it too is an unsent change on this device. */
  private parentsOf(merged: Content, other: NoteRecord, own: Content): Content[] {
    const sides = this.draft.outbox.has(other.id) ? [other.version.content, own] : [own];
    return sides.filter((side) => !sameContent(side, merged));
  }

  private async place(id: NoteId, version: Version, isCreated: boolean): Promise<void> {
    const { tree } = this.draft;
    const obstacle = tree.obstacle(version);
    if (obstacle === null) return tree.insert(id, version);
    const owner = tree.at(obstacle);
    const isFolder = version.kind === "folder";
    if (owner && obstacle === version.path && (owner.version.kind === "folder") === isFolder) {
      if (sameContent(owner.version.content, version.content)) return this.absorb(id, version, owner, version.content);
      if (obstacle === IGNORE_PATH) {
        const rules = await this.merger.mergeRules(undefined, owner.version.content, version.content);
        return this.absorb(id, version, owner, rules);
      }
      const both = isCreated ? await this.merger.mergeCreated(owner.version, version) : null;
      if (both) {
        const parents = this.parentsOf(both, owner, version.content).filter((parent) => parent.size > 0);
        return this.absorb(id, version, owner, both, parents);
      }
    }
    this.placeAside(id, { ...version, conflictOf: isFolder ? null : (owner?.id ?? id) }, obstacle);
  }

  /** Makes two notes one, with this content. It is private if either was. */
  private absorb(id: NoteId, version: Version, owner: NoteRecord, content: Content, parents: Content[] = []): void {
    const { draft } = this;
    draft.aliases.set(id, owner.id);
    const merged = { ...owner.version, content, isPrivate: owner.version.isPrivate || version.isPrivate };
    if (sameVersion(merged, owner.version) && parents.length === 0) return;
    draft.tree.remove(owner.id);
    draft.tree.insert(owner.id, merged);
    draft.recordChange(owner.id, owner.version, { parents, drafts: [], hasAbsorbed: parents.length > 0 });
  }

  /** Puts a note under a conflict name. `obstacle` is its path, or the folder above it that must be renamed. */
  private placeAside(id: NoteId, version: Version, obstacle: string): void {
    const { tree, aliases } = this.draft;
    for (let counter = 1; ; counter++) {
      const tag = conflictTag(this.author.deviceName, this.author.now(), counter);
      const copy = { ...version, path: conflictPath(version, obstacle, tag) };
      if (tree.obstacle(copy) === null) {
        tree.insert(id, copy);
        if (copy.kind !== "folder") this.copies.push({ id, version: copy });
        return;
      }
      const twin = tree.at(copy.path);
      if (twin && looksAlike(twin.version, copy)) {
        aliases.set(id, twin.id);
        return;
      }
    }
  }
}
