import FoundationEssentials
import Glibc
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// An encrypted file of any size, under a key from any provider.
///
/// ```swift
/// let file = try SealedFile(at: url, provider: provider)
/// try await file.seal(contentsOf: recording)
/// try await file.open(to: copy)
/// ```
///
/// Writing uses the provider's newest key and replaces the file atomically. Reading uses the key that the file
/// names. Methods throw ``SealedDataError`` and ``KeyStoreError``.
public struct SealedFile: Sendable {
    private typealias Source = @Sendable (CobblestoneStream.Sink) throws -> Void

    private let path: String
    private let provider: any StorageKeyProvider
    private let format: SealedFormat

    /// - Parameter label: The file opens only under the label that sealed it, so that one file cannot stand in for
    ///   another. It is the file's name by default: pass your own if the file may be renamed. At most 512 bytes.
    public init(at url: URL, provider: any StorageKeyProvider, label: String? = nil) throws {
        try self.init(path: url.localPath(), provider: provider, kind: "file", label: label ?? url.lastPathComponent)
    }

    init(path: String, provider: any StorageKeyProvider, kind: String, label: String) throws {
        self.path = path
        self.provider = provider
        format = try SealedFormat(kind: kind, namespace: provider.namespace, label: label)
    }

    /// Replaces the contents.
    public func write(_ data: Data) async throws { try await seal { try data.withUnsafeBytes($0) } }

    /// Replaces the contents with what `next` returns until it returns nil. It is called on a thread that may block.
    public func write(from next: @escaping @Sendable () throws -> Data?) async throws {
        try await seal { sink in while let part = try next() { try part.withUnsafeBytes(sink) } }
    }

    /// Replaces the contents with those of a plain file, in constant memory.
    public func seal(contentsOf source: URL) async throws {
        let source = try source.localPath()
        try await seal { try File(Bytes(source.utf8)).forEachPart($0) }
    }

    /// The whole contents, in memory.
    public func read() async throws -> Data {
        let source = try await opened().source
        return try await run { checkCancellation in
            var data = Data()
            try source {
                try checkCancellation()
                data.append(contentsOf: $0)
            }
            return data
        }
    }

    /// Hands over the contents in parts, on a thread that may block. Each part is authentic, but only a return
    /// without an error shows that none is missing at the end.
    public func read(into consume: @escaping @Sendable (Data) throws -> Void) async throws {
        let source = try await opened().source
        try await run { checkCancellation in
            try source {
                try checkCancellation()
                if !$0.isEmpty { try consume(Data($0)) }
            }
        }
    }

    /// Writes the contents to an owner-only plain file, in constant memory. It appears only if all is authentic.
    public func open(to destination: URL) async throws {
        let destination = try destination.localPath()
        let source = try await opened().source
        try await run { checkCancellation in
            try replaceFile(at: destination) { write in
                try source {
                    try checkCancellation()
                    try write($0)
                }
            }
        }
    }

    /// Moves the file to the provider's newest key, so that the older one can be removed. Let nothing else write
    /// the file meanwhile.
    public func reseal() async throws {
        let (id, source) = try await opened()
        if try await provider.keyIDs().last != id { try await seal(source) }
    }

    private func seal(_ source: @escaping Source) async throws {
        let key = try await newestKey()
        try await run { checkCancellation in
            try replaceFile(at: path) { write in
                let stream = try format.sealing(under: key, into: write)
                try source {
                    try checkCancellation()
                    try stream.write($0)
                }
                try stream.finish()
            }
        }
    }

    /// The source reads on from the header, so it can be used once.
    private func opened() async throws -> (keyID: Int, source: Source) {
        let (file, id) = try await run { _ in try openHeader() }
        let key = try await existingKey(id)
        let source: Source = { sink in
            try withoutActuallyEscaping(sink) { sink in
                let stream = try format.opening(under: key, into: sink)
                do {
                    try file.forEachPart(stream.write)
                    try stream.finish()
                } catch CryptoError.wrongKey {
                    throw notAuthentic("it was altered, or sealed under another name or key")
                } catch CryptoError.authenticationFailed {
                    throw notAuthentic("it was altered or cut short")
                }
            }
        }
        return (id, source)
    }

    private func openHeader() throws -> (File, keyID: Int) {
        guard let file = try unless(ENOENT, do: { try File(Bytes(path.utf8), flags: O_RDONLY | O_NONBLOCK) }) else {
            throw SealedDataError.notFound("There is no sealed file at \(path.printable). Write it first.")
        }
        let header = try file.read(upTo: SealedFormat.headerSize)
        if SealedFormat.isNewer(header: header) {
            throw SealedDataError.newerFormat(
                "A newer version of Notewrap sealed \(path.printable). Upgrade to use it.")
        }
        guard let id = SealedFormat.keyID(inHeader: header) else { throw notAuthentic("it is not a sealed file") }
        return (file, id)
    }

    private func newestKey() async throws -> StorageKey {
        let sealedUnder: Int? = try await run { _ in
            do {
                return try openHeader().keyID
            } catch SealedDataError.newerFormat(let message) {
                throw SealedDataError.newerFormat(message)
            } catch {
                return nil
            }
        }
        // A sealed file shows that there was a key, and a new one would stand in the way of restoring that.
        if let id = try await provider.keyIDs().last ?? sealedUnder { return try await existingKey(id) }
        return try await provider.loadOrCreateKey()
    }

    private func existingKey(_ id: Int) async throws -> StorageKey {
        guard let key = try await provider.key(id: id) else {
            throw KeyStoreError.keyUnavailable(
                "\(path.printable) needs key \(id), which the \(provider.name) store does not have. "
                    + "Restore the key, or delete the file to start afresh.")
        }
        return key
    }

    private func run<Value: Sendable>(
        _ work: @escaping @Sendable (_ checkCancellation: () throws -> Void) throws -> Value
    ) async throws -> Value {
        try await SealedDataError.translating { try await offloadCancellable(work) }
    }

    private func notAuthentic(_ reason: String) -> SealedDataError {
        .notAuthentic("\(path.printable) does not open: \(reason). Restore it from a backup.")
    }
}
