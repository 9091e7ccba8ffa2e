import Notewrap
import NotewrapSupport

/// Watches one vault until it is cancelled, and starts again after whatever ends the watch.
struct WatchKeeper: Sendable {
    enum Opening {
        case opened(Vault)
        /// It is being set up, or its key store is locked. Looking again costs next to nothing.
        case notYet
        case failed

        var vault: Vault? { if case .opened(let vault) = self { vault } else { nil } }
    }

    private static let firstPause: Duration = .seconds(4)
    private static let longestPause: Duration = .seconds(60)

    let shelf: VaultShelf
    let entry: VaultShelf.Entry
    let choose: VaultShelf.KeyProviderChoice
    let tell: @Sendable (WatchEvent) -> Void

    func open(mayAsk: Bool) async -> Opening {
        do {
            if mayAsk { return .opened(try await shelf.open(entry, choose: choose)) }
            return .opened(try await shelf.openIfUnlocked(entry, choose: choose))
        } catch let error as VaultError where error.code == .noVault {
            return .notYet
        } catch {
            report(error)
            return error as? VaultError == .keyStoreLocked ? .notYet : .failed
        }
    }

    func run(startingWith first: Vault?) async {
        // It is kept through failures, because its provider remembers what the user has answered.
        var vault: Vault? = first
        var pause: Duration = Self.firstPause
        while !Task.isCancelled {
            if let current = vault {
                let end: (hasSynced: Bool, isGone: Bool) = await watch(current)
                if end.hasSynced { pause = Self.firstPause }
                if end.isGone { vault = nil }
            } else {
                let opening: Opening = await open(mayAsk: false)
                vault = opening.vault
                guard case .failed = opening else {
                    // This also gives a vault that has only just been made the time to get its folder.
                    try? await Task.sleep(for: ShelfWatch.lookInterval)
                    continue
                }
            }
            try? await Task.sleep(for: pause)
            pause = min(pause * 2, Self.longestPause)
        }
    }

    private func watch(_ vault: Vault) async -> (hasSynced: Bool, isGone: Bool) {
        var hasSynced: Bool = false
        var isGone: Bool = false
        do {
            for try await event in vault.watchFolder() {
                if case .synced = event { hasSynced = true }
                tell(event)
            }
        } catch {
            isGone = [.noVault, .stateDamaged].contains((error as? VaultError)?.code)
            report(error)
        }
        // A round that was under way stops at its next safe point, and this waits for it.
        await vault.dropKeys()
        return (hasSynced, isGone)
    }

    private func report(_ error: any Error) {
        guard !Task.isCancelled else { return }
        let explained: any Error = VaultError.explaining(error)
        tell(.interrupted(explained as? VaultError ?? VaultError(.failed, "\(explained)".printable)))
    }
}
