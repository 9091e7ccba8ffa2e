import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// A provider's name and namespace.
struct KeyPlace: BinaryCodable, Equatable, Sendable {
    let provider: String
    let namespace: String

    init(provider: String, namespace: String) { (self.provider, self.namespace) = (provider, namespace) }

    init(_ provider: any StorageKeyProvider) { self.init(provider: provider.name, namespace: provider.namespace) }

    init(from reader: inout ByteReader) throws {
        (provider, namespace) = try (reader.bytes().text, reader.bytes().text)
    }

    func write(to writer: inout ByteWriter) { for text in [provider, namespace] { writer.text(text) } }
}

/// What the key check holds, which therefore outlives any one storage key.
struct StoreSecrets: BinaryCodable, Sendable {
    struct RecordKey: BinaryCodable, Sendable {
        let id: Int
        let key: SecretKey<RecordKind>

        init(_ storageKey: StorageKey) throws {
            (id, key) = (storageKey.id, try storageKey.key.derive("local-records"))
        }

        init(from reader: inout ByteReader) throws { (id, key) = try (reader.number(), reader.value()) }

        func write(to writer: inout ByteWriter) {
            writer.number(id)
            writer.value(key)
        }
    }

    let pageSeed: UInt64
    /// Opens the records that have not been resealed yet, so that a half-moved database needs only its new store.
    var previous: RecordKey?
    /// A namespace to erase: the one that a move has left, or was filling when it was interrupted.
    var spare: KeyPlace?

    init(random: any RandomSource) { pageSeed = random.bytes(8).reduce(0) { $0 << 8 | UInt64($1) } }

    init(from reader: inout ByteReader) throws {
        (pageSeed, previous, spare) = try (reader.varint(), reader.optional(), reader.optional())
    }

    func write(to writer: inout ByteWriter) {
        writer.varint(pageSeed)
        writer.optional(previous)
        writer.optional(spare)
    }

    var isSettled: Bool { previous == nil && spare == nil }
}
