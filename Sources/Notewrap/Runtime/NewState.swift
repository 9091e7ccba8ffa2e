import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// Makes a state directory and its storage key for a new device, or leaves neither.
enum NewState {
    /// Makes a device by enrolling it.
    ///
    /// - Parameter folder: Is recorded with the vault. A device that dies before attaching it would otherwise go on
    ///   syncing without it, and report success.
    static func establish(
        in url: URL, for folder: String?, _ provider: any StorageKeyProvider, _ client: RelayClient,
        _ deviceName: String, _ enter: @escaping @Sendable (Enrolment) throws -> Jobs
    ) async throws -> Vault {
        try await establish(in: url, provider) { records, locks, cancellation in
            client.cancellation = cancellation
            let jobs = try enter(
                Enrolment(
                    records: records, locks: locks, network: client.network, client: client, deviceName: deviceName))
            if let folder { try jobs.store.transaction.write { jobs.store.attachment.attach(Bytes(folder.utf8)) } }
            return jobs
        }
    }

    /// Builds the device's database in one transaction, so that it holds a vault only once `fill` has succeeded.
    static func establish(
        in url: URL, _ given: any StorageKeyProvider,
        _ fill: @escaping @Sendable (LocalStore, Locks, Cancellation) throws -> Jobs
    ) async throws -> Vault {
        let provider = try await given.resolved(forVaultIn: url)
        let directory = try await Worker().run { _ in try StateDirectory(path: url.path, create: true) }
        var ownsKey = false
        do {
            ownsKey = try await !provider.hasKeys()
            // Every app that names no namespace gets this one, and a logout or a rotation would destroy its key.
            guard ownsKey || provider.namespace != "default" || provider.protection == .none else {
                throw VaultError(
                    .invalidInput,
                    "The key store's default namespace is in use. Give this vault a namespace of its own.")
            }
            let key = try await provider.loadOrCreateKey()
            return try await Worker().run { cancellation in
                let random = SystemRandom()
                let database = directory.database
                return try directory.holding(StoreLock.allCases, cancellation) {
                    try directory.requireVacant()
                    let binding = try StoreBinding(
                        provider: provider.name, namespace: provider.namespace, key: key, random: random)
                    let records = try LocalStore(
                        database: database, binding: binding, key: key, random: random)
                    let jobs = try database.write {
                        try binding.write(to: database)
                        let jobs = try fill(records, directory.locks, cancellation)
                        try jobs.store.transaction.write {}
                        return jobs
                    }
                    return Vault(
                        directory: directory, keys: KeyAccess(provider, given: given, forVaultIn: url), jobs: jobs,
                        key: .init(binding: binding, storage: key))
                }
            }
        } catch {
            await Task { [ownsKey] in await abandon(directory, ownsKey ? provider : nil) }.value
            throw error
        }
    }

    /// Removes what a failed start left, but nothing that a racing process has made a vault of.
    private static func abandon(_ directory: StateDirectory, _ provider: (any StorageKeyProvider)?) async {
        let winner = try? await Worker().run { cancellation -> [StoreBinding] in
            try directory.holding(StoreLock.allCases, cancellation) {
                if let binding = try StoreBinding.read(from: directory.database) { return [binding] }
                try directory.erase()
                return []
            }
        }
        if let provider = provider as? any ErasableKeyProvider,
            winner?.allSatisfy({ $0.namespace != provider.namespace }) == true
        {
            try? await provider.eraseNamespace()
        }
        directory.removeIfNew()
    }
}
