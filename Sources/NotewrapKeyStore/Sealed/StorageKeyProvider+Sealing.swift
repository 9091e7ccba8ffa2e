import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

/// Sealing in memory, for a value that the app stores by itself. The bytes are those of a ``SealedFile``.
extension StorageKeyProvider {
    /// Encrypts and authenticates `data` under the newest key. The first call creates the namespace's first key.
    ///
    /// - Parameter label: What the value is, such as a row's ID, in at most 512 bytes. It opens only under the same
    ///   label, so that one value cannot stand in for another.
    public func seal(_ data: Data, label: String) async throws -> Data {
        let format = try SealedFormat(kind: "file", namespace: namespace, label: label)
        let key: StorageKey
        if let id = try await keyIDs().last {
            key = try await existingKey(id)
        } else {
            key = try await loadOrCreateKey()
        }
        return try await transform(data) { try format.sealing(under: key, into: $0) }
    }

    /// Returns what ``seal(_:label:)`` was given. It never creates a key.
    ///
    /// - Throws: ``SealedDataError`` if the bytes or the label are wrong, and ``KeyStoreError`` if the key is missing.
    public func open(_ sealed: Data, label: String) async throws -> Data {
        let format = try SealedFormat(kind: "file", namespace: namespace, label: label)
        let header = Bytes(sealed.prefix(SealedFormat.headerSize))
        guard !SealedFormat.isNewer(header: header) else {
            throw SealedDataError.newerFormat("A newer version of Notewrap sealed this data. Upgrade to open it.")
        }
        guard let id = SealedFormat.keyID(inHeader: header) else { throw SealedDataError.inMemory }
        let key = try await existingKey(id)
        return try await transform(sealed.dropFirst(header.count)) { try format.opening(under: key, into: $0) }
    }

    private func existingKey(_ id: Int) async throws -> StorageKey {
        guard let key = try await key(id: id) else {
            throw KeyStoreError.keyUnavailable(
                "The data needs key \(id), which the \(name) store does not have. Restore the key.")
        }
        return key
    }

    private func transform(
        _ input: Data, _ makeStream: @escaping @Sendable (@escaping CobblestoneStream.Sink) throws -> CobblestoneStream
    ) async throws -> Data {
        try await SealedDataError.translating {
            try await offload {
                var output = Data(capacity: SealedFormat.headerSize + Cobblestone.sealedSize(of: input.count))
                do {
                    let stream = try makeStream { output.append(contentsOf: $0) }
                    try input.withUnsafeBytes(stream.write)
                    try stream.finish()
                } catch CryptoError.wrongKey, CryptoError.authenticationFailed {
                    throw SealedDataError.inMemory
                }
                return output
            }
        }
    }
}

extension SealedDataError {
    fileprivate static let inMemory: SealedDataError = .notAuthentic(
        "The data does not open: it was altered, or sealed under another label or key. Check the label, or restore it "
            + "from a backup.")
}
