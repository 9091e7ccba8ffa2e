import FoundationEssentials
import Glibc
import NotewrapSupport
import NotewrapSystem

/// Small named secrets, such as a token or a JWK, under a key from any provider.
///
/// ```swift
/// let secrets = try SecretStore(directory: directory, provider: provider)
/// try await secrets.store(token, as: "api-token")
/// let token = try await secrets.read("api-token")
/// ```
///
/// Each is a ``SealedFile``, so its name and size are not hidden. A name has 1 to 128 bytes. Threads and processes
/// can share a store.
public struct SecretStore: Sendable {
    private static let suffix: String = ".secret"

    private let directory: String
    private let provider: any StorageKeyProvider

    /// Secrets go in `directory/<namespace>.secrets`. Nothing is written until one is stored.
    public init(directory: URL, provider: any StorageKeyProvider) throws {
        try Contract.check(namespace: provider.namespace)
        self.directory = try directory.localPath() + "/\(provider.namespace).secrets"
        self.provider = provider
    }

    /// Adds the secret, or replaces it.
    public func store(_ value: Data, as name: String) async throws {
        let file = try file(name)
        try await locked { _ in try await write(value, to: file) }
    }

    /// Nil only if there is no such secret.
    public func read(_ name: String) async throws -> Data? {
        do {
            return try await file(name).read()
        } catch SealedDataError.notFound {
            return nil
        }
    }

    /// Replaces the secret with what `change` makes of it, with no other write in between. `change` gets nil if
    /// there is none yet, and must not write to this store.
    public func update(_ name: String, _ change: (Data?) async throws -> Data) async throws {
        let file = try file(name)
        try await locked { _ in try await write(change(read(name)), to: file) }
    }

    /// Returns whether the secret was there. Needs no key.
    @discardableResult
    public func delete(_ name: String) async throws -> Bool {
        let fileName = Bytes(try Self.fileName(name).utf8)
        return try await locked { folder in
            try await offload {
                guard try unless(ENOENT, do: { try folder.remove(fileName) }) != nil else { return false }
                try folder.file.flush()
                return true
            }
        }
    }

    /// The names, sorted. Needs no key.
    public func names() async throws -> [String] {
        let files = try await SealedDataError.translating {
            try await offload { try unless(ENOENT) { try Directory(path: directory).names() } ?? [] }
        }
        return files.map(\.text).filter { $0.hasSuffix(Self.suffix) }
            .compactMap { Bytes(base64URL: String($0.dropLast(Self.suffix.count)))?.text }.sorted()
    }

    /// Moves every secret to the provider's newest key, so that older keys can be removed. After an interruption,
    /// call it again.
    public func reseal() async throws {
        try await locked { _ in for name in try await names() { try await file(name).reseal() } }
    }

    private func write(_ value: Data, to file: SealedFile) async throws {
        if try await !provider.hasKeys(), try await !names().isEmpty {
            throw KeyStoreError.keyUnavailable(
                "The \(provider.name) store no longer has the key of the secrets in \(directory.printable). "
                    + "Restore the key, or delete them to start afresh.")
        }
        try await file.write(value)
    }

    private func file(_ name: String) throws -> SealedFile {
        try SealedFile(path: directory + "/" + Self.fileName(name), provider: provider, kind: "secret", label: name)
    }

    private static func fileName(_ name: String) throws -> String {
        guard (1...128).contains(name.utf8.count) else {
            throw KeyStoreError.invalidRequest("A secret's name has 1 to 128 bytes.")
        }
        return Bytes(name.utf8).base64URL + suffix
    }

    private func locked<Value>(_ body: (Directory) async throws -> Value) async throws -> Value {
        try await SealedDataError.translating { try await withLockedDirectory(directory, body) }
    }
}
