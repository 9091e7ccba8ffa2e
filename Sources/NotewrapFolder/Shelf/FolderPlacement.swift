import FoundationEssentials
import Notewrap
import NotewrapSupport

/// Where a vault is to have its folder. Nested folders would give one vault's notes to the members of the other.
struct FolderPlacement {
    /// Both are absolute, with no symlinks.
    let folder: String
    let state: String

    /// - Parameter futureStates: Where later vaults will keep their state.
    func requireApart(from others: [VaultShelf.Entry], futureStates: String?) throws {
        for path in others.map(\.directory.path) + [futureStates].compactMap({ $0 }) where path.isAtOrInside(folder) {
            throw refusal("holds \(path.printable), where other vaults keep their state and keys")
        }
        for other in others {
            guard let theirs = other.folder?.path else { continue }
            let whose: String = "the folder of the vault '\(other.name)'"
            if folder.isAtOrInside(theirs) {
                throw refusal(theirs.isAtOrInside(folder) ? "is \(whose)" : "is inside \(theirs.printable), \(whose)")
            }
            if theirs.isAtOrInside(folder) { throw refusal("holds \(theirs.printable), \(whose)") }
            guard !state.isAtOrInside(theirs) else {
                throw VaultError(
                    .invalidInput,
                    "The state directory \(state.printable) would be inside \(whose), and be synced with it. "
                        + "Keep them apart.")
            }
        }
        if others.contains(where: { !$0.isFolderKnown }) { try requireNoMarkerAboveOrBelow() }
    }

    /// The folder of a vault that no shelf has opened can be known only by its marker.
    private func requireNoMarkerAboveOrBelow() throws {
        var names: [Substring] = folder.split(separator: "/")
        while names.popLast() != nil {
            let above: String = "/" + names.joined(separator: "/")
            guard Vault.isMarked(URL(filePath: above)) else { continue }
            throw refusal("is inside \(above.printable), which has a vault's .notewrap marker")
        }
        let survey: FolderSurvey? = try? FolderSurvey(of: URL(filePath: folder))
        if let inner = survey?.omissions.first(where: { $0.reason == .otherVault }) {
            throw refusal("holds \(inner.path), which has a vault's .notewrap marker")
        }
    }

    private func refusal(_ fact: String) -> VaultError {
        VaultError(.invalidInput, "\(folder.printable) \(fact). Give each vault a folder apart from the others.")
    }
}
