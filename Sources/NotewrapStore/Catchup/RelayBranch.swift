import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Verified entries that the relay has, and that this device has not stored.
package struct RelayBranch {
    package var entries: [Entry] = []
    package var slots: [Bytes] = []

    package init() {}

    package var blobs: [Digest] { entries.flatMap(\.header.blobs) }
}
