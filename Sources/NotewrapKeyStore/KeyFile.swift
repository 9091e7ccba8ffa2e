import FoundationEssentials
import Glibc
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// The provider contract over one owner-only file of wrapped keys.
package struct KeyFile: Sendable {
    private typealias Line = KeyFileFormat.Line

    private let directory: String
    private let format: KeyFileFormat
    private let wrapping: any KeyWrapping

    /// - Parameter directory: Nil for `$XDG_DATA_HOME/notewrap-keys`.
    package init(directory: URL?, provider: String, namespace: String, wrapping: any KeyWrapping) throws {
        self.directory = try Self.directory(directory)
        try Contract.check(namespace: namespace)
        self.wrapping = wrapping
        format = KeyFileFormat(provider: provider, namespace: namespace)
    }

    /// The path of `chosen`, or else of `$XDG_DATA_HOME/notewrap-keys`.
    package static func directory(_ chosen: URL?) throws -> String {
        if let chosen { return try chosen.localPath() }
        func variable(_ name: String) -> String? {
            getenv(name).map { String(cString: $0) }.flatMap { $0.hasPrefix("/") ? $0 : nil }
        }
        guard let base = variable("XDG_DATA_HOME") ?? variable("HOME").map({ $0 + "/.local/share" }) else {
            throw KeyStoreError.invalidRequest("Neither XDG_DATA_HOME nor HOME is set. Pass a directory for the keys.")
        }
        return base + "/notewrap-keys"
    }

    /// The store that a namespace's key file names. Nil only when there is no file at all. It blocks.
    package static func providerName(in directory: URL?, namespace: String) throws -> String? {
        let file = try KeyFile(directory: directory, provider: "", namespace: namespace, wrapping: NoSecret())
        return try file.read(KeyFileFormat.providerName)
    }

    package func loadOrCreateKey() async throws -> StorageKey {
        try await locked { folder in
            guard let lines = try await load() else { return try await add(id: 1, to: [], beside: nil, in: folder) }
            guard lines.count == 1 else { throw Contract.severalKeys(format.namespace) }
            return try await open(lines[0])
        }
    }

    package func key(id: Int) async throws -> StorageKey? {
        guard let line = try await load()?.first(where: { $0.id == id }) else { return nil }
        return try await open(line)
    }

    package func hasKeys() async throws -> Bool { try await load() != nil }

    package func keyIDs() async throws -> [Int] { try await load()?.map(\.id).sorted() ?? [] }

    package func createKey(id: Int) async throws -> StorageKey {
        try Contract.check(id: id)
        guard try await hasKeys() else { throw Contract.noFirstKey(format.namespace) }
        return try await locked { folder in
            guard let lines = try await load() else { throw Contract.noFirstKey(format.namespace) }
            if let line = lines.first(where: { $0.id == id }) { return try await open(line) }
            // Otherwise a mistyped passphrase or another TPM would wrap the new key.
            return try await add(id: id, to: lines, beside: openAny(of: lines), in: folder)
        }
    }

    package func removeKey(id: Int) async throws -> Bool {
        guard try await hasKeys() else { return false }
        return try await locked { folder in
            guard let lines = try await load(), let line = lines.first(where: { $0.id == id }) else { return false }
            let rest = lines.filter { $0.id != id }
            guard rest.contains(where: { format.wrapped(in: $0) != nil }) else { throw Contract.lastKey }
            // In this order a crash leaves a line to remove again, and never a secret that nothing names.
            if let wrapped = format.wrapped(in: line) { try await wrapping.discard(wrapped) }
            try await save(rest, in: folder)
            return true
        }
    }

    /// Opens one key, which shows that the store is at hand.
    package func verify() async throws {
        guard let lines = try await load() else { throw unavailable("it does not exist") }
        _ = try await openAny(of: lines)
    }

    /// Works even if the file is damaged or the store is out of reach.
    package func erase() async throws {
        guard access(directory, F_OK) == 0 || errno != ENOENT else { return }
        try await locked { folder in
            for wrapped in ((try? await load()) ?? []).compactMap(format.wrapped) {
                try? await wrapping.discard(wrapped)
            }
            try await offload {
                for name in [temporaryName, name] { try unless(ENOENT) { try folder.remove(name) } }
                try folder.file.flush()
            }
        }
    }

    private var name: Bytes { Bytes("\(format.namespace).keys".utf8) }
    private var temporaryName: Bytes { name + Bytes(".new".utf8) }
    private var path: Bytes { Bytes(directory.utf8) + [.slash] + name }

    private func unavailable(_ reason: String) -> KeyStoreError {
        .keyUnavailable("The key file \(path.printable) cannot be used: \(reason). Repair it, or restore a backup.")
    }

    private func open(_ line: Line) async throws -> StorageKey {
        do {
            guard let wrapped = format.wrapped(in: line) else { throw CryptoError.authenticationFailed }
            return StorageKey(id: line.id, key: try await wrapping.unwrap(wrapped, binding: format.binding(line.id)))
        } catch CryptoError.libraryFailure(let call) {
            throw KeyStoreError(.libraryFailure(call))
        } catch let error where error is CryptoError || error is FormatError {
            throw unavailable("key \(line.id) in it is damaged")
        }
    }

    /// Tries one line only, so that the user is asked once.
    private func openAny(of lines: [Line]) async throws -> Sibling? {
        let line = lines.last { format.wrapped(in: $0) != nil } ?? lines[0]
        _ = try await open(line)
        return format.wrapped(in: line).map { ($0, format.binding(line.id)) }
    }

    private func add(id: Int, to lines: [Line], beside sibling: Sibling?, in folder: Directory) async throws
        -> StorageKey
    {
        let fresh = StorageKey(id: id, key: SecretKey())
        let wrapped = try await wrapping.wrap(fresh.key, binding: format.binding(id), beside: sibling)
        let line = format.line(id: id, wrapped: wrapped)
        do {
            // Before saving, since a first key that never opens would block the namespace for good.
            guard try await open(line) == fresh else { throw unavailable("the new key did not read back") }
        } catch {
            try? await wrapping.discard(wrapped)
            throw error
        }
        try await save(lines + [line], in: folder)
        guard try await load()?.last == line else { throw unavailable("the new key did not read back") }
        return fresh
    }

    /// Nil only when there is no file at all.
    private func load() async throws -> [Line]? { try await offload { try read(format.parse) } }

    private func read<Value>(_ parse: (Bytes) throws -> Value) throws -> Value? {
        do {
            return try unless(ENOENT) {
                let file = try File(path, flags: O_RDONLY | O_NOFOLLOW | O_NONBLOCK)
                return try parse(file.readAll(limit: KeyFileFormat.sizeLimit))
            }
        } catch let error as SystemError {
            throw unavailable(error.reason)
        } catch let error as FormatError where error.isNewer {
            throw KeyStoreError.newerFormat("The key file \(path.printable) was left untouched: \(error). Upgrade.")
        } catch let error as FormatError {
            throw unavailable(error.description)
        }
    }

    private func save(_ lines: [Line], in folder: Directory) async throws {
        let text = format.text(of: lines)
        guard text.count <= KeyFileFormat.sizeLimit else {
            throw KeyStoreError.invalidRequest("The key file is full. Remove keys that are no longer in use.")
        }
        try await offload { try folder.replace(name, with: text, via: temporaryName) }
    }

    private func locked<Value>(_ body: (Directory) async throws -> Value) async throws -> Value {
        do {
            return try await withLockedDirectory(directory, body)
        } catch let error as SystemError {
            throw KeyStoreError.keyUnavailable(
                "The key file \(path.printable) cannot be used: \(error). Check the disk and its permissions.")
        } catch let error as CryptoError {
            throw KeyStoreError(error)
        }
    }
}

extension URL {
    func localPath() throws -> String {
        guard isFileURL, !path.isEmpty, !path.utf8.contains(0) else {
            throw KeyStoreError.invalidRequest("Keys and sealed data need a file URL. Make one with URL(filePath:).")
        }
        return path
    }
}
