import FoundationEssentials
import Notewrap
import NotewrapSystem

/// Keeps one `WatchKeeper` running for each vault on a shelf, as vaults come and go.
struct ShelfWatch {
    private struct Running {
        /// `join --replace-state` puts another directory at the same path.
        let identity: FileIdentity?
        let entry: VaultShelf.Entry
        let task: Task<Void, Never>

        func stop() async {
            task.cancel()
            await task.value
        }
    }

    static let lookInterval: Duration = .seconds(2)

    let shelf: VaultShelf
    let choose: VaultShelf.KeyProviderChoice
    let handler: @Sendable (VaultShelf.Entry, WatchEvent) -> Void

    func run() async throws {
        var running: [String: Running] = [:]
        // In turn, because each may ask the user something.
        for entry in try shelf.entries() where !Task.isCancelled {
            let keeper: WatchKeeper = keeper(of: entry)
            running[entry.name] = start(keeper, with: await keeper.open(mayAsk: true).vault)
        }
        while (try? await Task.sleep(for: Self.lookInterval)) != nil {
            guard let entries = try? shelf.entries() else { continue }
            for (name, old) in running {
                guard entries.first(where: { $0.name == name }).flatMap(Self.identity) != old.identity else { continue }
                await old.stop()
                running[name] = nil
                handler(old.entry, .interrupted(StateDirectory.noVault(old.entry.directory.path)))
            }
            for entry in entries where running[entry.name] == nil {
                running[entry.name] = start(keeper(of: entry), with: nil)
            }
        }
        for watch in running.values { watch.task.cancel() }
        for watch in running.values { await watch.stop() }
    }

    private func keeper(of entry: VaultShelf.Entry) -> WatchKeeper {
        WatchKeeper(shelf: shelf, entry: entry, choose: choose) { [handler] in handler(entry, $0) }
    }

    private func start(_ keeper: WatchKeeper, with vault: Vault?) -> Running {
        Running(
            identity: Self.identity(of: keeper.entry), entry: keeper.entry,
            task: Task { await keeper.run(startingWith: vault) })
    }

    private static func identity(of entry: VaultShelf.Entry) -> FileIdentity? {
        try? FileIdentity(Directory(path: entry.directory.path).file.status())
    }
}
