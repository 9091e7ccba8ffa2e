import NotewrapKeyStore
import NotewrapSupport

/// Rotates, moves or erases a storage key, in steps between which the vault stays usable.
struct StorageKeyChange {
    private static let triesToEmptyLog: Int = 600

    let vault: Vault

    func rotate() async throws -> Int {
        try await changingKeys {
            if try await finishKeyChange() { return }
            let next = try await nextKeyID()
            let provider = vault.keyProvider
            let key = try await provider.createKey(id: next)
            try await adopt(key, from: provider)
            try await finishKeyChange()
        }
    }

    func move(to target: any StorageKeyProvider) async throws -> Int {
        try await changingKeys {
            try await finishKeyChange(knowing: target)
            let next = try await nextKeyID()
            let source = vault.keyProvider
            guard KeyPlace(source) != KeyPlace(target) else { return }
            guard try await !target.hasKeys() else {
                throw VaultError(.invalidInput, "The namespace \(target.namespace.printable) has keys. Use a new one.")
            }
            try await vault.write { try $0.records.expectMove(to: KeyPlace(target)) }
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

    /// Returns whether there were records under an older key.
    @discardableResult
    private func finishKeyChange(knowing known: (any StorageKeyProvider)? = nil) async throws -> Bool {
        let (previousID, spare) = try await vault.read {
            ($0.records.keys.secrets.previous?.id, $0.records.keys.secrets.spare)
        }
        guard previousID != nil || spare != nil else { return false }
        // Other processes get their turn between batches.
        while try await vault.write({ try $0.records.resealBatch() }) > 0 {}
        if let spare {
            let provider =
                try known.flatMap { KeyPlace($0) == spare ? $0 : nil } ?? vault.engine.keys.provider(at: spare)
            try await (provider as? any ErasableKeyProvider)?.eraseNamespace()
        } else if let previousID {
            _ = try await vault.keyProvider.removeKey(id: previousID)
        }
        try await vault.write { try $0.records.settle() }
        try await emptyLog()
        return previousID != nil
    }

    /// A reader keeps the write-ahead log from being emptied. Writers go on while this waits for it.
    private func emptyLog() async throws {
        for _ in 0..<Self.triesToEmptyLog {
            if try await vault.write({ try $0.records.database.emptyLogUnlessBusy() }) { return }
            try await Task.sleep(for: .milliseconds(100))
        }
        throw VaultError(
            .failed,
            "The new key is in use, but another process has been reading the database for a minute, so records under "
                + "the old one may still be on the disk. Stop that process, and rotate the key again.")
    }

    /// A sync could not read what is sealed under the new key, so this one step waits until none is under way.
    private func adopt(_ key: StorageKey, from provider: any StorageKeyProvider) async throws {
        vault.engine.keys.expect(provider)
        try await vault.job { jobs in
            try jobs.store.locks.holding(StoreLock.allCases) {
                try jobs.store.records.adopt(key, in: KeyPlace(provider))
            }
        }
    }

    /// Erases the namespace in use, and the other one of an unfinished move.
    func eraseKeys(spare: KeyPlace?) async throws {
        for provider in [vault.keyProvider, spare.flatMap { try? vault.engine.keys.provider(at: $0) }] {
            try await explained { try await (provider as? any ErasableKeyProvider)?.eraseNamespace() }
        }
        await vault.dropKeys()
    }

    /// A key that an interrupted rotation created but never used has this ID, and is taken up.
    private func nextKeyID() async throws -> Int { try await vault.read { $0.records.keys.current.id + 1 } }

    private func changingKeys(_ change: () async throws -> Void) async throws -> Int {
        try await explained {
            let lock = try await Worker().run { try vault.directory.files.lock(LockFiles.keyChange, $0) }
            defer { lock.unlock() }
            try await change()
            return try await vault.read { $0.records.keys.current.id }
        }
    }
}
