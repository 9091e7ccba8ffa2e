import type { Bytes, Wasm } from "../api";
import { nameOf, pathBytes } from "../format/path";
import type { Content, Version } from "../format/version";
import { EMPTY } from "../support/bytes";
import type { Edit } from "./edit";
import { IGNORE_PATH, IGNORE_SIZE_LIMIT, mergeIgnoreRules } from "./ignore-file";
import type { Notebook } from "./notebook";

/** Merges a draft's texts with the Swift merge, and adds the results to it. */
export class ContentMerger {
  constructor(
    private readonly draft: Notebook,
    private readonly wasm: Wasm,
  ) {}

  /** Null for a conflict. */
  async merge(edit: Edit, remote: Version, local: Content): Promise<Content | null> {
    if (remote.path === IGNORE_PATH) return this.mergeRules(edit.base?.content, remote.content, local);
    const base = edit.base && this.draft.text(edit.base.content);
    const earlier = this.draft.text(remote.content);
    const later = this.draft.text(local);
    if (!base || !earlier || !later) return null;
    const isInDoubt = edit.isBaseInDoubt === true || edit.ancestry.hasAbsorbed;
    const merged = await this.wasm.merge(base, earlier, later, pathBytes(nameOf(remote.path)), isInDoubt);
    return merged && this.draft.add(merged);
  }

  /** A side that is too long to be used, or is no text, gives way to the other. */
  async mergeRules(base: Content | undefined, earlier: Content, later: Content): Promise<Content> {
    const rules = (content: Content | undefined): Bytes | undefined =>
      content && content.size <= IGNORE_SIZE_LIMIT ? this.draft.text(content) : undefined;
    const earlierRules = rules(earlier);
    const laterRules = rules(later);
    if (!earlierRules) return later;
    if (!laterRules) return earlier;
    return this.draft.add(mergeIgnoreRules(rules(base) ?? EMPTY, earlierRules, laterRules));
  }

  /** The content of two files of one name, if one is empty or they share a template. */
  async mergeCreated(earlier: Version, later: Version): Promise<Content | null> {
    if (earlier.conflictOf || later.conflictOf) return null;
    if (later.content.size === 0) return earlier.content;
    if (earlier.content.size === 0) return later.content;
    const earlierText = this.draft.text(earlier.content);
    const laterText = this.draft.text(later.content);
    if (!earlierText || !laterText) return null;
    const merged = await this.wasm.mergeCreated(earlierText, laterText, pathBytes(nameOf(earlier.path)));
    return merged && this.draft.add(merged);
  }
}
