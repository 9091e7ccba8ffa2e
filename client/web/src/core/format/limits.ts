/** The limits of docs/formats.md. Sizes are in bytes. */
export const LIMITS = {
  url: 2048,
  message: 1_000_000,
  itemsInMessage: 4096,
  blobsInEntry: 256,
  body: 65_536,
  keyringBody: 400_000,
  openedBody: 1 << 20,
  openedBlob: 4 << 20,
  members: 200,
  label: 200,
  credentialId: 1023,
  slot: 2048,
  path: 4096,
  name: 255,
  depth: 128,
  text: 4 << 20,
  content: 16 * 2 ** 30,
  piece: 896 << 10,
  smallestChunk: 64 << 10,
  changes: 500_000,
  manifest: 128 << 20,
  citedContent: 64 * 2 ** 30,
  differenceBases: 256 << 20,
  differencesInARow: 100,
  parents: 50_000,
  mergeParents: 16,
  drafts: 32,
} as const;

/** The largest content that this client holds in memory, and so can add, show or hash as a whole. */
export const LARGEST_CONTENT: number = 256 << 20;
