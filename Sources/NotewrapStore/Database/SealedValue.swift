import NotewrapSupport

/// One value in one record.
package final class SealedValue<Value: BinaryCodable>: Cached {
    private unowned let store: LocalStore
    private let kind: RecordKind
    private var loaded: Value??
    package private(set) var hasChanges: Bool = false

    package init(store: LocalStore, kind: RecordKind) { (self.store, self.kind) = (store, kind) }

    package func get() throws -> Value? {
        if let loaded { return loaded }
        var bytes = try store.read(kind, page: 0)
        defer { bytes?.wipe() }
        let value = try bytes.map(Value.init(decoding:))
        loaded = .some(value)
        return value
    }

    package func set(_ value: Value?) {
        loaded = .some(value)
        hasChanges = true
    }

    package func flush() throws {
        guard hasChanges, let loaded else { return }
        var bytes = loaded?.encoded
        defer { bytes?.wipe() }
        try store.write(kind, page: 0, bytes)
        hasChanges = false
    }

    package func forget() {
        loaded = nil
        hasChanges = false
    }
}
