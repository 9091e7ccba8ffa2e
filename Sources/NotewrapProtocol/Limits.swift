/// The limits that relay and clients share. `docs/formats.md` lists them.
package enum Limits {
    /// A relay's address.
    package static let url: Int = 2048
    /// Any request or response body. It is below the 1 MiB that a stock reverse proxy allows.
    package static let message: Int = 1_000_000
    /// What a message may spend on entries, slots or blobs; the rest is left for framing.
    package static let messagePayload: Int = 990_000
    package static let blob: Int = 985_000
    /// What a blob counts for in a quota beside its bytes, so that tiny blobs cannot outgrow one.
    package static let blobOverhead: Int = 128
    package static let blobsInList: Int = 4096
    package static let blobsInEntry: Int = 256
    package static let entriesInMessage: Int = 4096
    /// Writers aim for 16 KiB.
    package static let body: Int = 65_536
    package static let keyringBody: Int = 400_000
    package static let members: Int = 200
    package static let slot: Int = 2048
    package static let longPollSeconds: Int = 55
    package static let tokenSeconds: Int = 3600
    package static let challengeSeconds: Int = 300
}
