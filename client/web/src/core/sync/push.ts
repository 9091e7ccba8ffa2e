import { type Bytes, type Platform, VaultError } from "../api";
import { type Entry, LATEST_VERSION, signEntry } from "../format/entry";
import { LIMITS } from "../format/limits";
import { type Change, citedBy, encodeChangeBody, encodeManifest, NOTHING_STORED } from "../format/manifest";
import { checkManifest } from "../format/manifest-rules";
import { type BlobReference, blobsOf } from "../format/places";
import { sameVersion } from "../format/version";
import type { VerifiedLog } from "../log/verified-log";
import { contentsOf, type Edit } from "../notes/edit";
import { NoteTree } from "../notes/note-tree";
import type { RelayClient } from "../relay/client";
import type { NoteStore } from "../store/note-store";
import { EMPTY, type Hex, hex, split } from "../support/bytes";
import { demand, FormatError, isRefusal } from "../support/errors";
import type { Reporter } from "./context";
import { INLINE_LIMIT, type Packed, Packer } from "./packer";
import type { Pull } from "./pull";
import { racing } from "./race";
import { shipment } from "./shipment";

/** What is tried, in this order, when the quota has no room for more. */
type Ration = "all" | "all but attachments" | "deletions";

const IN_FLIGHT_LIMIT: number = 32;
/** So many fit in an entry that has no blobs. */
const DELETIONS_IN_ENTRY: number = 500;
/** The other half of a header's room is for the manifest's own. */
const CONTENT_BLOBS_IN_ENTRY: number = LIMITS.blobsInEntry / 2;

/** Sends the outbox. Its notes may be written to again meanwhile. */
export class Push {
  private readonly packer: Packer;

  constructor(
    private readonly log: VerifiedLog,
    private readonly client: RelayClient,
    private readonly store: NoteStore,
    private readonly pull: Pull,
    private readonly platform: Pick<Platform, "now" | "random">,
    private readonly reporter: Reporter,
  ) {
    this.packer = new Packer(log, client, store, reporter);
  }

  /** The log must have been pulled just before. */
  async run(): Promise<void> {
    try {
      await this.send("all");
    } catch (shortage) {
      if (!isRefusal(shortage, "quota_full")) throw shortage;
      for (const ration of ["all but attachments", "deletions"] as const) {
        await this.send(ration).catch((error: unknown) => {
          if (!isRefusal(error, "quota_full")) throw error;
        });
      }
      if (this.store.notebook.outbox.size > 0) throw shortage;
    }
  }

  private async send(ration: Ration): Promise<void> {
    let isCurrent = true;
    await racing(this.platform.random, async () => {
      if (!isCurrent) await this.pull.run();
      isCurrent = false;
      const edits = this.choose(ration);
      if (edits.length === 0) return true;
      try {
        const isSent = await this.sendEdits(edits, ration);
        return isSent && (ration !== "deletions" || edits.length < DELETIONS_IN_ENTRY);
      } catch (error) {
        if (isRefusal(error, "missing_blobs")) this.packer.forgetUploads();
        throw error;
      }
    });
  }

  private choose(ration: Ration): Edit[] {
    const edits = this.store.notebook.unsentEdits();
    if (ration === "all") return edits;
    if (ration === "all but attachments") return shipment(edits, (edit) => !this.packer.needsUpload(edit));
    const deletions = edits.filter((edit) => contentsOf(edit).length === 0).slice(0, DELETIONS_IN_ENTRY);
    return deletions.map((edit) => ({ ...edit, ancestry: { ...edit.ancestry, drafts: [] } }));
  }

  /** False if the edits have to be chosen again. */
  private async sendEdits(edits: readonly Edit[], ration: Ration): Promise<boolean> {
    const texts = new Map<Hex, Bytes>();
    for (const content of edits.flatMap(contentsOf)) {
      const text = this.store.text(content);
      if (text?.length) texts.set(content.hash, text);
    }
    const packed = await this.packer.pack(edits, texts);
    const changes = await this.describe(edits, packed);
    if (!changes) return false;
    const cited = changes.flatMap(citedBy).flatMap(blobsOf);
    const fresh = [...new Set(cited.map((blob) => blob.hash))].filter((hash) => !this.log.hasBlob(hash));
    if (fresh.length > CONTENT_BLOBS_IN_ENTRY) {
      // One header names only so many, so they go ahead in an entry that changes nothing.
      const announcement = await this.makeEntry([], EMPTY, fresh.slice(0, LIMITS.blobsInEntry));
      await this.client.append(announcement);
      return false;
    }
    const entry = await this.makeEntry(changes, packed.data, fresh);
    if (!(await this.expect(entry, edits, texts))) return false;
    try {
      await (ration === "deletions" ? this.client.appendDeletion(entry) : this.client.append(entry));
    } catch (error) {
      if (isRefusal(error, "quota_full")) await this.expectNoMore(entry);
      throw error;
    }
    await this.log.accept([entry]);
    await this.pull.apply();
    this.packer.forgetUploads();
    return true;
  }

  /** Null if some content is nowhere to be had. Its change is dropped then, unless a later one has replaced it. */
  private async describe(edits: readonly Edit[], packed: Packed): Promise<Change[] | null> {
    const changes: Change[] = [];
    const unsendable: Edit[] = [];
    for (const edit of edits) {
      const { id, version, ancestry } = edit;
      const stored = version ? packed.placeOf(id, version.content) : NOTHING_STORED;
      const parents = ancestry.parents.flatMap((parent) => packed.placeOf(id, parent) ?? []);
      if (stored) changes.push({ id, version, stored, parents, drafts: ancestry.drafts, rescuedFrom: null });
      else unsendable.push(edit);
    }
    if (unsendable.length === 0) return changes;
    const dropped = await this.store.change("sync", (draft) => {
      const current = unsendable.filter(({ id, version }) => sameVersion(draft.tree.get(id), version));
      const lost = current.filter(({ version }) => version && !this.store.attachments.has(version.content));
      for (const { id } of lost) draft.revert(id);
      return lost;
    });
    for (const { version } of dropped) {
      const reason = "its content is neither on this device nor on the relay";
      this.reporter.notice("warning", `${version?.path} was not sent, since ${reason}.`);
    }
    return null;
  }

  private async makeEntry(changes: readonly Change[], data: Bytes, blobs: readonly Hex[]): Promise<Entry> {
    const { log, platform } = this;
    const manifest = this.checked(changes, new Set(blobs));
    const manifestBlobs: BlobReference[] = [];
    if (manifest.length > INLINE_LIMIT) {
      for (const part of split(manifest, LIMITS.piece)) manifestBlobs.push(await this.packer.upload(part));
    }
    const manifestTail = manifestBlobs.length > 0 ? EMPTY : manifest;
    const writeId = hex(platform.random(16));
    const body = await log
      .sealer()
      .seal("change", writeId, encodeChangeBody({ time: platform.now(), data, manifestBlobs, manifestTail }));
    const named = [...blobs, ...manifestBlobs.map((blob) => blob.hash)];
    return signEntry({ kind: "change", writeId, body, blobs: named }, log.chain, log.device.signing);
  }

  /** The encoded manifest. Nothing is signed that a reader would ignore. */
  private checked(changes: readonly Change[], fresh: ReadonlySet<Hex>): Bytes {
    const { head, keyring } = this.log.chain;
    const manifest = { changes, abandoned: [] };
    const encoded = encodeManifest(manifest);
    try {
      checkManifest(manifest, {
        version: LATEST_VERSION,
        sequence: head.sequence + 1,
        epoch: keyring.epoch,
        isCheckpoint: false,
        isInVault: (blob) => fresh.has(blob) || this.log.hasBlob(blob),
      });
      NoteTree.of(this.store.notebook.ledger.versions()).make(changes);
      demand(
        encoded.length <= LIMITS.piece * (LIMITS.blobsInEntry - CONTENT_BLOBS_IN_ENTRY),
        "its list of notes is too long",
      );
      return encoded;
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      throw new VaultError(
        "invalid_input",
        `The changes cannot go in one upload: ${error.message}. Undo some renames.`,
      );
    }
  }

  /**
   * Records the write before it is sent. If the reply is lost, this is how the entry will be recognised, and not merged
   * with later edits to itself. False if one of its notes was deleted while its blobs went up.
   */
  private expect(entry: Entry, edits: readonly Edit[], texts: ReadonlyMap<Hex, Bytes>): Promise<boolean> {
    return this.store.change("sync", (draft) => {
      if (edits.some(({ id, version }) => version && !draft.tree.get(id))) return false;
      draft.inFlight = [...draft.inFlight, { writeId: entry.header.writeId, edits }].slice(-IN_FLIGHT_LIMIT);
      for (const [hash, text] of texts) draft.addedTexts.set(hash, text);
      return true;
    });
  }

  private expectNoMore(entry: Entry): Promise<void> {
    return this.store.change("sync", (draft) => {
      draft.inFlight = draft.inFlight.filter(({ writeId }) => writeId !== entry.header.writeId);
    });
  }
}
