import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `logout`.
struct LogoutCommand: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let vault = try await opener.open()
        let force = arguments.has(Options.force)
        // Edits in the folder are unsent changes too.
        if !force {
            let report = try await vault.refreshFolder()
            console.tell(report)
            guard !report.isFolderUnread else {
                throw VaultError(
                    .unsentChanges, "Not all of the folder could be read, so it may have edits that were never sent.")
            }
        }
        let folder = try await vault.folder
        let status = try await vault.status()
        let hasLeft: Bool
        do {
            hasLeft = try await vault.logOutReleasingFolder(force: force)
        } catch let error as VaultError
            where error.code != .unsentChanges || status.isRevoked || status.isReadOnly || !status.isConnected
        {
            var failure = Failure(error)
            if error.code == .unsentChanges {
                failure.advice = ["To keep them: notewrap " + (status.isConnected ? "backup FILE" : "folder set DIR")]
            }
            if !force { failure.advice.append("To log out all the same: notewrap logout --force") }
            throw failure
        }
        let stores = try opener.keyStores
        stores.forgetOptions()
        rmdir(stores.home.path)
        if !hasLeft {
            console.warn("The relay was not told. Revoke this device from another one: notewrap device revoke")
        }
        try console.result(
            ["relayNotified": .bool(hasLeft)],
            ["Logged out. This device's state and keys are deleted." + (folder == nil ? "" : " The folder is kept.")])
    }
}
