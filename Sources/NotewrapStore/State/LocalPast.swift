import NotewrapCrypto
import NotewrapSupport

/// What a vault that began with no relay keeps of that time.
///
/// Its drafts stay sealed as they were, so connecting rewrites none of them, and whatever an app holds stays valid.
package struct LocalPast: BinaryCodable {
    /// Stands in for the vault's ID until it connects. A folder's marker may name it for longer.
    package let vault: Digest
    /// The key of epoch 0.
    let key: ContentKey

    init(vault: Digest, key: ContentKey) {
        self.vault = vault
        self.key = key
    }

    package init(from reader: inout ByteReader) throws { self.init(vault: try reader.value(), key: try reader.value()) }

    package func write(to writer: inout ByteWriter) {
        writer.value(vault)
        writer.value(key)
    }
}
