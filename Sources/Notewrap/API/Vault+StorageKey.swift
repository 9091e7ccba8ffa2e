import NotewrapKeyStore
import NotewrapSupport

extension Vault {
    /// Reseals this device's database under a new storage key, then removes the old one. It needs no relay.
    ///
    /// The vault stays usable, meanwhile and after a crash. If an earlier call was interrupted, this finishes that.
    ///
    /// - Returns: The ID of the key now in use.
    @discardableResult
    public func rotateStorageKey() async throws -> Int {
        try await changingKeys {
            if try await finishKeyChange() { return }
            let (next, provider) = (try await nextKeyID(), keyProvider)
            let key = try await provider.createKey(id: next)
            try await adopt(key, from: provider)
            try await finishKeyChange()
        }
    }

    /// Reseals this device's database under a new key from `target`, then erases the old provider's namespace.
    ///
    /// After a crash the database names one provider or the other: open it with ``open(directory:choose:)``, which
    /// also lets the old namespace be erased, and call this again.
    ///
    /// - Parameter target: Its namespace must be empty, and becomes the vault's own.
    /// - Returns: The ID of the key now in use.
    @discardableResult
    public func moveStorageKey(to target: any StorageKeyProvider) async throws -> Int {
        try await changingKeys {
            try await finishKeyChange(knowing: target)
            let (next, source) = (try await nextKeyID(), keyProvider)
            guard KeyPlace(source) != KeyPlace(target) else { return }
            guard try await !target.hasKeys() else {
                throw VaultError(.invalidInput, "The namespace \(target.namespace.printable) has keys. Use a new one.")
            }
            try await write { try $0.records.expectMove(to: KeyPlace(target)) }
            do {
                // A namespace starts at 1, but a database never uses an ID twice.
                let first = try await target.loadOrCreateKey()
                let key = try await target.createKey(id: next)
                if first.id != next { _ = try await target.removeKey(id: first.id) }
                try await adopt(key, from: target)
            } catch {
                _ = try? await finishKeyChange(knowing: target)
                throw error
            }
            try await finishKeyChange(knowing: source)
        }
    }

    /// Whether a rotation or a move was interrupted. ``rotateStorageKey()`` finishes either.
    public var hasUnfinishedKeyChange: Bool {
        get async throws { try await read { !$0.records.keys.secrets.isSettled } }
    }

    /// Returns whether there were records under an older key.
    @discardableResult
    private func finishKeyChange(knowing known: (any StorageKeyProvider)? = nil) async throws -> Bool {
        let (previousID, spare) = try await read {
            ($0.records.keys.secrets.previous?.id, $0.records.keys.secrets.spare)
        }
        guard previousID != nil || spare != nil else { return false }
        // Other processes get their turn between batches.
        while try await write({ try $0.records.resealBatch() }) > 0 {}
        if let spare {
            let provider = try known.flatMap { KeyPlace($0) == spare ? $0 : nil } ?? engine.keys.provider(at: spare)
            try await (provider as? any ErasableKeyProvider)?.eraseNamespace()
        } else if let previousID {
            _ = try await keyProvider.removeKey(id: previousID)
        }
        try await write { try $0.records.settle() }
        return previousID != nil
    }

    /// A sync could not read what is sealed under the new key, so this one step waits until none is under way.
    private func adopt(_ key: StorageKey, from provider: any StorageKeyProvider) async throws {
        engine.keys.expect(provider)
        try await online { jobs in
            try jobs.store.locks.holding(StoreLock.allCases) {
                try jobs.store.records.adopt(key, in: KeyPlace(provider))
            }
        }
    }

    /// Erases the namespace in use, and the other one of an unfinished move.
    func eraseKeys(spare: KeyPlace?) async throws {
        for provider in [keyProvider, spare.flatMap { try? engine.keys.provider(at: $0) }] {
            try await explained { try await (provider as? any ErasableKeyProvider)?.eraseNamespace() }
        }
        await dropKeys()
    }

    /// A key that an interrupted rotation created but never used has this ID, and is taken up.
    private func nextKeyID() async throws -> Int { try await read { $0.records.keys.current.id + 1 } }

    private func changingKeys(_ change: () async throws -> Void) async throws -> Int {
        try await explained {
            let lock = try await Worker().run { [directory] in try directory.files.lock(LockFiles.keyChange, $0) }
            defer { lock.unlock() }
            try await change()
            return try await read { $0.records.keys.current.id }
        }
    }
}
