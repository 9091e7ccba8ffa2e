import Glibc
import Notewrap
import NotewrapFolder
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// What `join --replace-state` does about the state that is there.
struct StateReplacement: Sendable {
    let keyStores: KeyStores
    let console: Console

    /// The old state's folder, which may have edits that were never sent. The user hears what becomes of it.
    func folderToKeep() async -> String? {
        guard let folder = try? await formerFolder() else {
            console.warn(
                "If this device had a folder, name that one, or the edits in it stay unsent: notewrap folder set DIR")
            return nil
        }
        console.tell("Keeping the folder \(folder.printable).")
        return folder
    }

    /// The old state's exclusions. None, if it does not open.
    func exclusionsToKeep() async -> Exclusions {
        (try? await formerVault()?.read { try $0.exclusions() }) ?? Exclusions()
    }

    func formerRelay() async -> RelayTrust.Past {
        guard Vault.hasState(in: keyStores.home) else { return .nothing }
        guard let status = try? await formerVault()?.status() else { return .unreadable }
        return .relay(Addressee(url: status.relay, pin: status.relayKey?.pin))
    }

    /// Moves the old directory aside, and back again if `body` fails.
    func settingAside(during body: () async throws -> Vault) async throws -> Vault {
        let home = keyStores.home
        guard Vault.hasState(in: home) else {
            return try await body()
        }
        let aside = "\(home.path).old-\(SystemClock().now)"
        // Said first, in case this process is killed.
        console.tell("Moving the old state to \(aside.printable). If the join fails, it is moved back.")
        try systemCall("set \(home.path.printable) aside") { rename(home.path, aside) }
        var theirs: [String] = []
        do {
            // The state has only files. A directory among them is the user's, and may be the folder itself.
            let old = try Directory(path: aside)
            for name in try old.names() where try old.status(of: name).kind == .directory {
                _ = try Directory.create(path: home.path)
                try systemCall("keep \(name.printable) in its place") {
                    rename(aside + "/" + name.text, home.path + "/" + name.text)
                }
                theirs.append(name.text)
            }
            let vault = try await body()
            console.tell(
                "The old state is in \(aside.printable). Edits that were never sent, and are in no folder, are only there: "
                    + "give it as --home to get at them. Revoke the old device if it is still listed: notewrap device list"
            )
            return vault
        } catch {
            for name in theirs { rename(home.path + "/" + name, aside + "/" + name) }
            if rename(aside, home.path) != 0 { console.warn("The old state is in \(aside.printable).") }
            throw error
        }
    }

    private func formerFolder() async throws -> String? {
        guard let folder = try await formerVault()?.folder else { return nil }
        return Vault.isMarked(folder) ? folder.path : nil
    }

    /// Asks for no passphrase, which may be just what was lost.
    private func formerVault() async throws -> Vault? {
        let provider = try await keyStores.current()
        guard (provider as? any LockableKeyProvider)?.isUnlocked != false else { return nil }
        return try await Vault.open(directory: keyStores.home, keyProvider: provider)
    }
}
