import Glibc
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Protects one key for the key file. `binding` names the namespace and ID, and must be authenticated.
package protocol KeyWrapping: Sendable {
    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes) throws -> Bytes
    func unwrap(_ wrapped: Bytes, binding: Bytes) throws -> SecretKey<StorageKey>
}

/// The provider contract over one owner-only file: a header line, then a line of ID and wrapped key for each key.
package struct KeyFile: Sendable {
    private typealias Lines = [(id: Int, wrapped: Bytes)]

    private static let sizeLimit: Int = 1 << 20
    private static let lockSeconds: Int = 60

    private let directory: String
    private let provider: String
    private let namespace: String
    private let wrapping: any KeyWrapping

    package init(directory: String, provider: String, namespace: String, wrapping: any KeyWrapping) throws {
        let allowed = { (byte: UInt8) in Radix.base64URL.alphabet.contains(byte) || byte == 0x2e }
        guard (1...64).contains(namespace.utf8.count), namespace.utf8.allSatisfy(allowed) else {
            throw KeyStoreError.invalidRequest("A namespace has 1 to 64 characters of A-Z, a-z, 0-9, '.', '_' and '-'.")
        }
        (self.directory, self.provider, self.namespace, self.wrapping) = (directory, provider, namespace, wrapping)
    }

    package func loadOrCreateKey() throws -> StorageKey {
        try locked { folder in
            guard let lines = try load() else { return try add(id: 1, to: [], in: folder) }
            guard lines.count == 1 else { throw unavailable("it holds several keys, so ask for one by its ID") }
            return try open(lines[0])
        }
    }

    package func key(id: Int) throws -> StorageKey? { try load()?.first { $0.id == id }.map(open) }

    package func hasKeys() throws -> Bool { try load() != nil }

    package func createKey(id: Int) throws -> StorageKey {
        guard id > 0 else { throw KeyStoreError.invalidRequest("A key's ID is above zero.") }
        return try locked { folder in
            guard let lines = try load() else {
                throw unavailable("it does not exist, and a further key needs a first")
            }
            return try lines.first { $0.id == id }.map(open) ?? add(id: id, to: lines, in: folder)
        }
    }

    package func removeKey(id: Int) throws -> Bool {
        try locked { folder in
            guard let lines = try load(), lines.contains(where: { $0.id == id }) else { return false }
            guard lines.count > 1 else { throw KeyStoreError.invalidRequest("The last key cannot be removed.") }
            try save(lines.filter { $0.id != id }, in: folder)
            return true
        }
    }

    package func erase() throws { try locked { folder in _ = try unless(ENOENT) { try folder.remove(name) } } }

    private var name: Bytes { Bytes("\(namespace).keys".utf8) }
    private var path: Bytes { Bytes(directory.utf8) + [0x2f] + name }
    private var header: Bytes { Bytes("notewrap-keys 1 \(provider) \(namespace)".utf8) }

    private func unavailable(_ reason: String) -> KeyStoreError {
        .keyUnavailable("The key file \(path.printable) cannot be used: \(reason).")
    }

    private func binding(_ id: Int) -> Bytes { labelled("storage-key", [Bytes(namespace.utf8), id.encoded]) }

    private func open(_ line: (id: Int, wrapped: Bytes)) throws -> StorageKey {
        do {
            guard let wrapped = Radix.base64URL.decode(line.wrapped) else { throw CryptoError.authenticationFailed }
            return StorageKey(id: line.id, key: try wrapping.unwrap(wrapped, binding: binding(line.id)))
        } catch is CryptoError {
            throw unavailable("key \(line.id) in it is damaged")
        }
    }

    private func add(id: Int, to lines: Lines, in folder: Directory) throws -> StorageKey {
        let fresh = StorageKey(id: id, key: SecretKey())
        let wrapped = try wrapping.wrap(fresh.key, binding: binding(id))
        try save(lines + [(id, Bytes(wrapped.base64URL.utf8))], in: folder)
        guard try key(id: id) == fresh else { throw unavailable("the new key did not read back") }
        return fresh
    }

    /// Nil only when there is no file at all.
    private func load() throws -> Lines? {
        let contents: Bytes?
        do {
            contents = try unless(ENOENT) {
                try File(path, flags: O_RDONLY | O_NOFOLLOW | O_NONBLOCK).readAll(limit: Self.sizeLimit)
            }
        } catch let error as SystemError {
            throw unavailable(error.reason)
        }
        guard let contents else { return nil }
        let rows = contents.split(separator: 0x0a, omittingEmptySubsequences: false)
        guard rows.count >= 3, rows[0] == header[...], rows[rows.count - 1].isEmpty else {
            throw unavailable("it is damaged, belongs to another store, or comes from a newer version of Notewrap")
        }
        let lines: Lines = try rows.dropFirst().dropLast().map { row in
            let digits = Bytes(row.prefix { $0 != 0x20 }).text
            guard let id = Int(digits), id > 0, String(id) == digits else { throw unavailable("a line has no ID") }
            return (id, Bytes(row.dropFirst(digits.utf8.count + 1)))
        }
        guard Set(lines.map(\.id)).count == lines.count else { throw unavailable("it repeats an ID") }
        return lines
    }

    private func save(_ lines: Lines, in folder: Directory) throws {
        let rows: [Bytes] = [header] + lines.map { Bytes("\($0.id) ".utf8) + $0.wrapped }
        try folder.replace(name, with: rows.flatMap { $0 + [0x0a] }, via: name + Bytes(".new".utf8))
    }

    private func locked<Value>(_ body: (Directory) throws -> Value) throws -> Value {
        do {
            let folder = try Directory.create(path: directory)
            for _ in 0..<Self.lockSeconds * 200 {
                if try folder.file.tryLock() {
                    defer { folder.file.unlock() }
                    return try body(folder)
                }
                usleep(5000)
            }
            throw unavailable("another process has held its lock for \(Self.lockSeconds) seconds")
        } catch let error as SystemError {
            throw unavailable(error.description)
        }
    }
}
