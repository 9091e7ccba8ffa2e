import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// A provider's name and namespace.
package struct KeyPlace: BinaryCodable, Equatable, Sendable {
    package let provider: String
    package let namespace: String

    package init(provider: String, namespace: String) { (self.provider, self.namespace) = (provider, namespace) }

    package init(_ provider: any StorageKeyProvider) {
        self.init(provider: provider.name, namespace: provider.namespace)
    }

    package init(from reader: inout ByteReader) throws {
        (provider, namespace) = try (reader.bytes().text, reader.bytes().text)
    }

    package func write(to writer: inout ByteWriter) { for text in [provider, namespace] { writer.text(text) } }
}

/// What the key check holds, which therefore outlives any one storage key.
package struct StoreSecrets: BinaryCodable, Sendable {
    package struct RecordKey: BinaryCodable, Sendable {
        package let id: Int
        let key: SecretKey<RecordKind>

        init(_ storageKey: StorageKey) throws {
            (id, key) = (storageKey.id, try storageKey.key.derive("local-records"))
        }

        package init(from reader: inout ByteReader) throws { (id, key) = try (reader.number(), reader.value()) }

        package func write(to writer: inout ByteWriter) {
            writer.number(id)
            writer.value(key)
        }
    }

    package let pageSeed: UInt64
    /// Opens the records that have not been resealed yet, so that a half-moved database needs only its new store.
    package var previous: RecordKey?
    /// A namespace to erase: the one that a move has left, or was filling when it was interrupted.
    package var spare: KeyPlace?

    package init(random: any RandomSource) { pageSeed = random.bytes(8).reduce(0) { $0 << 8 | UInt64($1) } }

    package init(from reader: inout ByteReader) throws {
        (pageSeed, previous, spare) = try (reader.varint(), reader.optional(), reader.optional())
    }

    package func write(to writer: inout ByteWriter) {
        writer.varint(pageSeed)
        writer.optional(previous)
        writer.optional(spare)
    }

    package var isSettled: Bool { previous == nil && spare == nil }
}
