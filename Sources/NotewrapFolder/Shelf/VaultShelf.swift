import FoundationEssentials
import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// The vaults that one user has on this device, each under a name. Each has a state directory, keys, a relay and a folder
/// of its own. The command's `--vault` uses the same places.
///
/// ```swift
/// let shelf = try VaultShelf()
/// for entry in try shelf.entries() { print(entry.name, entry.folder?.path ?? "no folder") }
/// ```
public struct VaultShelf: Sendable {
    /// One vault, as far as it can be seen without its key.
    public struct Entry: Equatable, Sendable {
        /// What this device calls it. Other devices may call it something else.
        public let name: String
        /// Its state directory.
        public let directory: URL
        let hint: FolderHint.Reading

        /// Its mirrored folder, as of the last time that a shelf opened it or changed its folder.
        public var folder: URL? { if case .folder(let path) = hint { URL(filePath: path) } else { nil } }

        /// Whether some process is watching it now.
        public var isWatched: Bool { WatchPresence.isAnnounced(inDirectory: directory.path) }

        package var isFolderKnown: Bool { hint != .unknown }
    }

    /// Makes a vault's provider from the name and namespace that its database records.
    public typealias KeyProviderChoice =
        @Sendable (_ vault: Entry, _ provider: String, _ namespace: String) throws -> any StorageKeyProvider

    /// The name of the vault that is meant when none is named.
    public static let defaultName: String = "default"

    private static let nameLimit: Int = 64

    private let defaultDirectory: String
    /// Has a directory for each of the others. Nil for a shelf of one.
    private let namedDirectories: String?

    /// The user's own shelf, in `$XDG_DATA_HOME` or else `~/.local/share`.
    public init() throws {
        func variable(_ name: String) -> String? {
            getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
        }
        let chosen: String? = variable("XDG_DATA_HOME").flatMap { $0.hasPrefix("/") ? $0 : nil }
        guard let data = chosen ?? variable("HOME").map({ $0 + "/.local/share" }) else {
            throw VaultError(.invalidInput, "Neither XDG_DATA_HOME nor HOME is set. Name a directory for the state.")
        }
        self.init(dataDirectory: URL(filePath: data))
    }

    /// A shelf in another place. The default vault is in its `notewrap`, and the others in `notewrap-vaults/NAME`.
    public init(dataDirectory: URL) {
        defaultDirectory = dataDirectory.path + "/notewrap"
        namedDirectories = dataDirectory.path + "/notewrap-vaults"
    }

    /// A shelf whose only vault is in this state directory.
    package init(only directory: URL) {
        defaultDirectory = directory.path
        namedDirectories = nil
    }

    /// Where the vault of this name is, or where to create or join it.
    ///
    /// - Parameter name: 1 to 64 of `a-z 0-9 - _`, starting with a letter or a digit.
    public func directory(named name: String) throws -> URL {
        guard name != Self.defaultName else { return URL(filePath: resolvedPath(defaultDirectory)) }
        guard Self.isName(name), let namedDirectories else {
            throw VaultError(
                .invalidInput,
                "'\(name.printable)' cannot be a vault's name. Use 1 to \(Self.nameLimit) of a-z, 0-9, - and _, "
                    + "starting with a letter or a digit.")
        }
        return URL(filePath: resolvedPath(namedDirectories + "/" + name))
    }

    /// The default vault, if there is one, and then the others by name. It needs no key.
    public func entries() throws -> [Entry] {
        var names: [String] = []
        if let namedDirectories {
            do {
                names = try unless(ENOENT) { try Directory(path: namedDirectories).names().map(\.text) } ?? []
            } catch {
                throw VaultError.explaining(error)
            }
        }
        let others: [String] = names.filter { Self.isName($0) && $0 != Self.defaultName }.sorted()
        var seen: Set<String> = []
        return try ([Self.defaultName] + others).compactMap { name in
            let place: URL = try directory(named: name)
            // A symlink may give one vault a second name.
            guard Vault.hasState(in: place), seen.insert(place.path).inserted else { return nil }
            return Entry(name: name, directory: place, hint: FolderHint(stateDirectory: place.path).read())
        }
    }

    /// The vault whose folder is, or holds, this place.
    public func entry(around place: URL) throws -> Entry? {
        let path: String = resolvedPath(place.path)
        let around: [Entry] = try entries().filter { entry in entry.folder.map { path.isAtOrInside($0.path) } == true }
        return around.max { ($0.folder?.path.utf8.count ?? 0) < ($1.folder?.path.utf8.count ?? 0) }
    }

    /// Opens one of the vaults, as ``Vault/open(directory:choose:)`` does.
    public func open(_ entry: Entry, choose: @escaping KeyProviderChoice) async throws -> Vault {
        let vault: Vault = try await Vault.open(directory: entry.directory) { try choose(entry, $0, $1) }
        try await noteFolder(of: vault)
        return vault
    }

    /// As ``Vault/attachFolder(_:)``, but it refuses a folder that is another vault's, lies in one or holds one.
    public func attachFolder(_ folder: URL, to vault: Vault) async throws {
        try requireApart(folder, home: URL(filePath: vault.directory.path))
        try await vault.attachFolder(folder)
        try await noteFolder(of: vault)
    }

    /// As ``Vault/detachFolder()``, and leaves the place free for another vault's folder.
    public func detachFolder(of vault: Vault) async throws {
        try await vault.detachFolder()
        try await noteFolder(of: vault)
    }

    /// The entry whose state directory this is.
    package func entry(at directory: URL) -> Entry? {
        let path: String = resolvedPath(directory.path)
        return (try? entries())?.first { $0.directory.path == path }
    }

    /// Brings ``Entry/folder`` up to date, if the vault is one of these.
    package func noteFolder(of vault: Vault) async throws {
        guard namedDirectories != nil, let entry = entry(at: URL(filePath: vault.directory.path)) else { return }
        FolderHint(stateDirectory: entry.directory.path).write(try await vault.folder)
    }

    /// As `open`, but throws instead of asking the user for a passphrase, a PIN or a touch.
    package func openIfUnlocked(_ entry: Entry, choose: @escaping KeyProviderChoice) async throws -> Vault {
        let provider: any StorageKeyProvider = try await Vault.keyProvider(of: entry.directory) {
            try choose(entry, $0, $1).resolved(as: $0, namespace: $1, forVaultIn: entry.directory)
        }
        guard (provider as? any LockableKeyProvider)?.isUnlocked != false else { throw VaultError.keyStoreLocked }
        return try await open(entry, choose: choose)
    }

    /// Refuses a folder that would put one vault's notes or state into another.
    ///
    /// - Parameter home: The state directory of the vault that is to have the folder.
    package func requireApart(_ folder: URL, home: URL) throws {
        let ownState: String = resolvedPath(home.path)
        let others: [Entry] = try entries().filter { $0.directory.path != ownState }
        let placement: FolderPlacement = FolderPlacement(folder: resolvedPath(folder.path), state: ownState)
        try placement.requireApart(from: others, futureStates: namedDirectories.map(resolvedPath))
    }

    private static func isName(_ name: String) -> Bool {
        let starts: Set<UInt8> = Set("abcdefghijklmnopqrstuvwxyz0123456789".utf8)
        guard let first = name.utf8.first, starts.contains(first), name.utf8.count <= nameLimit else { return false }
        return name.utf8.allSatisfy { starts.contains($0) || "-_".utf8.contains($0) }
    }
}

extension String {
    /// Compares two absolute paths by their bytes.
    func isAtOrInside(_ folder: String) -> Bool { (self + "/").utf8.starts(with: (folder + "/").utf8) }
}
