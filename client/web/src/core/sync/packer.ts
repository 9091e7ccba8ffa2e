import type { Bytes, NoteId } from "../api";
import { LIMITS } from "../format/limits";
import { NOTHING_STORED } from "../format/manifest";
import { type BlobReference, blobsOf, isAttachment, isInBlobs, type Piece, type Stored } from "../format/places";
import { type Content, contentOf, isText, sameContent } from "../format/version";
import { soundContent } from "../log/ledger";
import type { VerifiedLog } from "../log/verified-log";
import { contentsOf, type Edit } from "../notes/edit";
import type { RelayClient } from "../relay/client";
import type { NoteStore } from "../store/note-store";
import { concat, EMPTY, type Hex, split } from "../support/bytes";
import { Refusal } from "../support/errors";
import { batches } from "../support/tasks";
import type { Reporter } from "./context";

/** Where the contents of some edits are, once their blobs are on the relay. */
export interface Packed {
  /** What the entry itself carries. */
  readonly data: Bytes;
  /** Null for a content that is neither here nor in the vault. */
  placeOf(id: NoteId, content: Content): Stored | null;
}

/** What an entry may carry of contents, and again of its manifest. */
export const INLINE_LIMIT: number = 16 << 10;
/** Up to this size, trying costs less than asking whether the quota has room. */
const UNASKED_BYTES: number = 2 << 20;

/** Gives unsent contents their places, and uploads their blobs. Texts travel whole, and share no blob with attachments. */
export class Packer {
  /** What has gone up for an entry that is still to come, so that a lost race costs no second upload. */
  private readonly uploaded: Map<Hex, Stored> = new Map();
  private epoch: number = 0;
  private bytesDone: number = 0;
  private bytesInAll: number = 0;

  constructor(
    private readonly log: VerifiedLog,
    private readonly client: RelayClient,
    private readonly store: NoteStore,
    private readonly reporter: Reporter,
  ) {}

  forgetUploads(): void {
    this.uploaded.clear();
  }

  /** Whether the edit has an attachment that is still to go up. */
  needsUpload(edit: Edit): boolean {
    return contentsOf(edit).some((content) => this.store.attachments.has(content) && !this.inVault(edit.id, content));
  }

  /** @param texts Those of the edits, as they were when the edits were chosen. */
  async pack(edits: readonly Edit[], texts: ReadonlyMap<Hex, Bytes>): Promise<Packed> {
    // What was sealed before a rotation could be read by whoever that shut out.
    if (this.epoch !== this.log.chain.keyring.epoch) this.forgetUploads();
    this.epoch = this.log.chain.keyring.epoch;
    const lacking = new Map<Hex, Content>();
    for (const edit of edits) {
      for (const content of contentsOf(edit)) {
        const isHere = texts.has(content.hash) || this.store.attachments.has(content);
        const isPlaced = this.inVault(edit.id, content) || this.uploaded.has(content.hash);
        if (isHere && !isPlaced) lacking.set(content.hash, content);
      }
    }
    this.bytesDone = 0;
    this.bytesInAll = sizeOf([...lacking.values()]);
    if (this.bytesInAll > UNASKED_BYTES && this.bytesInAll > (await this.client.room()))
      throw new Refusal("quota_full", "");

    const small: Content[] = [];
    for (const content of lacking.values()) {
      const text = texts.get(content.hash);
      const isMergeable = text !== undefined && isText(text);
      if (isMergeable && content.size <= LIMITS.piece) small.push(content);
      else await this.uploadAlone(content, text ?? (await this.store.attachments.get(content)), isMergeable);
    }
    const join = (contents: readonly Content[]): Bytes => concat(contents.map(({ hash }) => texts.get(hash) ?? EMPTY));
    const inline = sizeOf(small) <= INLINE_LIMIT ? small.splice(0) : [];
    for (const batch of batches(small, LIMITS.piece, (content) => content.size)) {
      const blob = await this.upload(join(batch));
      for (const [hash, stored] of endToEnd(batch, { type: "blob", blob })) this.uploaded.set(hash, stored);
    }
    const inlined = endToEnd(inline, { type: "entry", sequence: this.log.chain.head.sequence + 1 });
    return {
      data: join(inline),
      placeOf: (id, content) =>
        this.inVault(id, content) ??
        inlined.get(content.hash) ??
        this.uploaded.get(content.hash) ??
        this.lastResort(content),
    };
  }

  async upload(data: Bytes): Promise<BlobReference> {
    const { blob, sealed } = await this.log.sealer().sealBlob(data);
    await this.client.upload(sealed);
    this.bytesDone += data.length;
    this.reporter.progress("uploading", this.bytesDone, Math.max(this.bytesDone, this.bytesInAll));
    return blob;
  }

  private async uploadAlone(content: Content, bytes: Bytes | undefined, isMergeable: boolean): Promise<void> {
    if (!bytes) return;
    const pieces: Piece[] = [];
    for (const chunk of split(bytes, LIMITS.piece)) {
      const container = { type: isMergeable ? "blob" : "attachment", blob: await this.upload(chunk) } as const;
      pieces.push({ content: await contentOf(chunk), container, offset: 0 });
    }
    this.uploaded.set(content.hash, { content, pieces });
  }

  /** A place that can be cited again. An attachment's is unchecked, so only the note's own is taken on trust. */
  private inVault(id: NoteId, content: Content): Stored | null {
    if (content.size === 0) return NOTHING_STORED;
    const { ledger, places } = this.store.notebook;
    const note = ledger.notes.get(id);
    const checked = ledger
      .placesOf(content.hash)
      .find((stored) => !isAttachment(stored) && this.isCitable(stored, content));
    const candidates = [note && soundContent(note), places.get(content.hash), checked];
    return candidates.find((stored) => stored && this.isCitable(stored, content)) ?? null;
  }

  /** For an attachment that is not here: another note's place, or the log's own word that it has none. */
  private lastResort(content: Content): Stored | null {
    const places = this.store.notebook.ledger
      .placesOf(content.hash)
      .filter((stored) => sameContent(stored.content, content));
    const isNowhere = (stored: Stored): boolean => stored.pieces[0]?.container.type === "nowhere";
    return places.find((stored) => this.isCitable(stored, content)) ?? places.find(isNowhere) ?? null;
  }

  private isCitable(stored: Stored, content: Content): boolean {
    const isInVault = blobsOf(stored).every((blob) => this.log.hasBlob(blob.hash));
    return sameContent(stored.content, content) && stored.pieces.length > 0 && isInBlobs(stored) && isInVault;
  }
}

function sizeOf(contents: readonly Content[]): number {
  return contents.reduce((sum, content) => sum + content.size, 0);
}

function endToEnd(contents: readonly Content[], container: Piece["container"]): Map<Hex, Stored> {
  const places = new Map<Hex, Stored>();
  let offset = 0;
  for (const content of contents) {
    places.set(content.hash, { content, pieces: [{ content, container, offset }] });
    offset += content.size;
  }
  return places;
}
