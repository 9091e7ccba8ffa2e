import CSecret
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

nonisolated(unsafe) private let libsecret: nw_secret = nw_secret_load()

/// A short conversation with the Secret Service, on one thread.
struct Keyring {
    private typealias ErrorSlot = UnsafeMutablePointer<UnsafeMutablePointer<GError>?>
    private typealias PathList = UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>

    private static let locked: KeyStoreError = .keyUnavailable("The keyring is locked. Unlock it and try again.")
    /// How many earlier secrets of an item KeePassXC keeps, unless its database says otherwise.
    private static let versionsKept: Int = 10

    private let service: UnsafeMutablePointer<SecretService>
    private let cancellable: UnsafeMutablePointer<GCancellable>?
    private let allowsUnlockDialog: Bool

    static func withConnection<Value: Sendable>(
        allowsUnlockDialog: Bool, _ body: @escaping @Sendable (Keyring) throws -> Value
    ) async throws -> Value {
        if let failure = libsecret.failure {
            throw KeyStoreError.keyUnavailable(
                "The keyring needs libsecret, which did not load (\(String(cString: failure))). Install it.")
        }
        let seconds = allowsUnlockDialog ? 120 : 10
        let canceller = Canceller()
        return try await offload(seconds: seconds) {
            // What GLib defers would otherwise pile up in the main context, which may never run.
            let context = libsecret.g_main_context_new()
            libsecret.g_main_context_push_thread_default(context)
            defer {
                while libsecret.g_main_context_iteration(context, 0) != 0 {}
                libsecret.g_main_context_pop_thread_default(context)
                libsecret.g_main_context_unref(context)
            }
            let keyring = try Keyring(cancellable: canceller.pointer, allowsUnlockDialog: allowsUnlockDialog)
            defer { libsecret.g_object_unref(keyring.service) }
            return try body(keyring)
        } giveUp: {
            libsecret.g_cancellable_cancel(canceller.pointer)
            return .keyUnavailable(
                "The Secret Service did not answer in \(seconds) seconds. Unlock or restart the keyring, and try again."
            )
        }
    }

    /// Not libsecret's shared instance, whose session would not survive a restart of the service.
    private init(cancellable: UnsafeMutablePointer<GCancellable>?, allowsUnlockDialog: Bool) throws {
        var error: UnsafeMutablePointer<GError>?
        let service = libsecret.secret_service_open_sync(
            libsecret.secret_service_get_type(), nil, SECRET_SERVICE_OPEN_SESSION, cancellable, &error)
        guard let service else {
            throw KeyStoreError.keyUnavailable(
                "No Secret Service is running (\(Self.consume(error))). "
                    + "Log in to the desktop, or start its keyring, and try again.")
        }
        self.service = service
        self.cancellable = cancellable
        self.allowsUnlockDialog = allowsUnlockDialog
    }

    /// Returns the item's path.
    func store(_ secret: SecretBytes, label: String, attributes: [String: String]) throws -> String {
        guard let collection = try unlockedDefaultCollection() else {
            throw KeyStoreError.keyUnavailable(
                "The Secret Service has no default keyring. Create one in the desktop's password manager.")
        }
        let properties = Self.withTable(attributes) { nw_item_properties(libsecret, label, $0) }
        let value = secret.withUnsafeBytes {
            libsecret.secret_value_new($0.baseAddress?.assumingMemoryBound(to: CChar.self), $0.count, "text/plain")
        }
        defer {
            libsecret.g_hash_table_unref(properties)
            libsecret.secret_value_unref(UnsafeMutableRawPointer(value))
        }
        let path = try call {
            libsecret.secret_service_create_item_dbus_path_sync(
                service, collection, properties, value, SECRET_ITEM_CREATE_NONE, cancellable, $0)
        }
        guard let path else {
            throw KeyStoreError.keyUnavailable(
                "The keyring declined to store a key. Allow it, or use another key store.")
        }
        defer { libsecret.g_free(path) }
        return String(cString: path)
    }

    /// Whether the next process would need the user's consent to read the item.
    func isLockedToStrangers(item: String) throws -> Bool {
        try call { nw_is_locked_to_stranger(libsecret, item, cancellable, $0) } != 0
    }

    /// Nil only if the item is really gone.
    func secret(attributes: [String: String]) throws -> SecretBytes? {
        guard let item = try unlockedItem(attributes) else { return nil }
        let value = try call { libsecret.secret_service_get_secret_for_dbus_path_sync(service, item, cancellable, $0) }
        guard let value else { throw Self.locked }
        defer { libsecret.secret_value_unref(UnsafeMutableRawPointer(value)) }
        var count: gsize = 0
        let start = libsecret.secret_value_get(value, &count)
        return SecretBytes(UnsafeRawBufferPointer(start: start, count: Int(count)))
    }

    func delete(attributes: [String: String]) throws {
        guard let item = try unlockedItem(attributes) else { return }
        // KeePassXC only moves an item to its recycle bin. A service that cannot change an item can still delete it.
        try? overwriteSecret(of: item)
        try delete(item: item)
    }

    func delete(item: String) throws {
        _ = try call { libsecret.secret_service_delete_item_dbus_path_sync(service, item, cancellable, $0) }
    }

    private func overwriteSecret(of path: String) throws {
        let item = try call {
            libsecret.secret_item_new_for_dbus_path_sync(service, path, SECRET_ITEM_NONE, cancellable, $0)
        }
        guard let item else { return }
        defer { libsecret.g_object_unref(item) }
        for round in 0...Self.versionsKept {
            let value = libsecret.secret_value_new("removed \(round)", -1, "text/plain")
            defer { libsecret.secret_value_unref(UnsafeMutableRawPointer(value)) }
            _ = try call { libsecret.secret_item_set_secret_sync(item, value, cancellable, $0) }
        }
    }

    private func unlockedItem(_ attributes: [String: String]) throws -> String? {
        if let item = try search(attributes) { return item }
        // Some services hide the items of a locked keyring, which must not read as "deleted".
        return try unlockedDefaultCollection() == nil ? nil : search(attributes)
    }

    private func search(_ attributes: [String: String]) throws -> String? {
        var (open, closed): (PathList?, PathList?)
        defer { for list in [open, closed] { libsecret.g_strfreev(list) } }
        _ = try Self.withTable(attributes) { table in
            try call {
                libsecret.secret_service_search_for_dbus_paths_sync(
                    service, nil, table, cancellable, &open, &closed, $0)
            }
        }
        if let path = open?.pointee { return String(cString: path) }
        guard let path = closed?.pointee.map({ String(cString: $0) }) else { return nil }
        guard unlock(path) else {
            // An item's path lies under its keyring's.
            let collection = path.split(separator: "/").dropLast().map { "/" + $0 }.joined()
            guard !collection.isEmpty, (try? isLocked(collection: collection)) == false else { throw Self.locked }
            throw KeyStoreError.keyUnavailable(SecretServiceKeyProvider.confirmationProblem)
        }
        return path
    }

    private func unlockedDefaultCollection() throws -> String? {
        let path = try call { libsecret.secret_service_read_alias_dbus_path_sync(service, "default", cancellable, $0) }
        guard let path else { return nil }
        defer { libsecret.g_free(path) }
        let collection = String(cString: path)
        guard let isLocked = try isLocked(collection: collection) else { return nil }
        guard !isLocked || unlock(collection) else { throw Self.locked }
        return collection
    }

    /// Nil if there is no such keyring.
    private func isLocked(collection path: String) throws -> Bool? {
        let collection = try call {
            libsecret.secret_collection_new_for_dbus_path_sync(service, path, SECRET_COLLECTION_NONE, cancellable, $0)
        }
        guard let collection else { return nil }
        defer { libsecret.g_object_unref(collection) }
        return libsecret.secret_collection_get_locked(collection) != 0
    }

    /// False if no dialog is allowed, or the user dismissed it.
    private func unlock(_ path: String) -> Bool {
        guard allowsUnlockDialog else { return false }
        let count = path.withCString { path in
            var paths: [UnsafePointer<CChar>?] = [path, nil]
            return libsecret.secret_service_unlock_dbus_paths_sync(service, &paths, cancellable, nil, nil)
        }
        return count > 0
    }

    private func call<Value>(_ body: (ErrorSlot) -> Value) throws -> Value {
        var error: UnsafeMutablePointer<GError>?
        let value = body(&error)
        guard error == nil else {
            throw KeyStoreError.keyUnavailable(
                "The Secret Service failed (\(Self.consume(error))). Unlock or restart the keyring, and try again.")
        }
        return value
    }

    private static func consume(_ error: UnsafeMutablePointer<GError>?) -> String {
        guard let error else { return "it gave no reason" }
        defer { libsecret.g_error_free(error) }
        _ = libsecret.g_dbus_error_strip_remote_error(error)
        return String(String(cString: error.pointee.message).prefix(200)).printable
    }

    private static func withTable<Value>(
        _ attributes: [String: String], _ body: (OpaquePointer?) throws -> Value
    ) rethrows -> Value {
        let table = nw_text_table(libsecret)
        defer { libsecret.g_hash_table_unref(table) }
        for (name, value) in attributes {
            _ = libsecret.g_hash_table_insert(table, libsecret.g_strdup(name), libsecret.g_strdup(value))
        }
        return try body(table)
    }
}

/// GLib lets any thread cancel.
private final class Canceller: @unchecked Sendable {
    let pointer: UnsafeMutablePointer<GCancellable>? = libsecret.g_cancellable_new()

    deinit { libsecret.g_object_unref(pointer) }
}
