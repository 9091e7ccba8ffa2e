import { type Bytes, VaultError } from "../api";
import { LARGEST_CONTENT } from "../format/limits";
import { isAttachment } from "../format/places";
import { type Content, sameContent } from "../format/version";
import type { ContentReader } from "../log/content-reader";
import type { NoteStore } from "../store/note-store";
import { FormatError, hasCode, Unavailable } from "../support/errors";

/** How many of the places that notes give for one content are tried. */
const ATTEMPTS: number = 8;

export function noteDamaged(): VaultError {
  return new VaultError(
    "note_damaged",
    "The device that wrote this version stored wrong bytes for it. Restore another.",
  );
}

export function requireSmallEnough(size: number): void {
  if (size <= LARGEST_CONTENT) return;
  throw new VaultError("invalid_input", "In a browser, a file has at most 256 MiB. Use a Linux device for this one.");
}

/** Gets attachments when they are wanted. */
export class Attachments {
  constructor(
    private readonly store: NoteStore,
    private readonly newReader: () => ContentReader,
    private readonly pull: () => Promise<void>,
  ) {}

  async read(content: Content): Promise<Bytes> {
    const held = await this.store.attachments.get(content);
    if (held) return held;
    requireSmallEnough(content.size);
    const bytes = await this.fetch(content).catch(async (error: unknown) => {
      if (!(error instanceof Unavailable)) throw error;
      // A prune that this device has not seen may have moved it to other blobs.
      await this.pull();
      return this.fetch(content);
    });
    try {
      await this.store.change("sync", (draft) => draft.addedAttachments.set(content.hash, bytes));
    } catch (error) {
      if (!hasCode(error, "storage_full")) throw error;
    }
    return bytes;
  }

  private async fetch(content: Content): Promise<Bytes> {
    const { ledger, places } = this.store.notebook;
    const retained = places.get(content.hash);
    const candidates = [...ledger.placesOf(content.hash), ...(retained ? [retained] : [])];
    if (candidates.length === 0) {
      throw new VaultError("not_found", "That file has just been changed or deleted on another device. Open it again.");
    }
    const reader = this.newReader();
    let missing: Unavailable | null = null;
    for (const stored of candidates
      .filter((place) => isAttachment(place) && sameContent(place.content, content))
      .slice(0, ATTEMPTS)) {
      try {
        return await reader.whole(stored);
      } catch (error) {
        if (error instanceof Unavailable) missing = error;
        else if (!(error instanceof FormatError)) throw error;
      }
    }
    throw missing ?? noteDamaged();
  }
}
