import FoundationEssentials
import Notewrap
import NotewrapRelay

/// The real relay, in a test's own process, on a free port of 127.0.0.1. Anyone may sign up.
///
/// It serves for as long as this object lives. Then it deletes its data, and every directory that it has made.
///
/// ```swift
/// let relay = try TestRelay()
/// let laptop = try await relay.makeVault()
/// let phone = try await relay.makeDevice(of: laptop)
/// ```
public final class TestRelay: @unchecked Sendable {
    /// One way to the relay, with an address and switches of its own.
    public struct Link: Sendable {
        /// The address to give a device that is to use this link.
        public let url: URL
        fileprivate let line: Int
        fileprivate let switchboard: Switchboard

        /// As ``TestRelay/isOffline``, for this link alone.
        public var isOffline: Bool {
            get { switchboard[line].isOffline }
            nonmutating set { switchboard.change(line) { $0.isOffline = newValue } }
        }

        /// As ``TestRelay/delay``, for this link alone. The two add up.
        public var delay: Duration {
            get { switchboard[line].delay }
            nonmutating set { switchboard.change(line) { $0.delay = newValue } }
        }
    }

    /// The relay's address.
    public let url: URL
    /// Opens every vault that ``makeVault(account:deviceName:)`` makes. It is a recovery code, so using it takes no time.
    public let credential: Credential = .recoveryCode(RecoveryCode())
    private let switchboard: Switchboard
    private let server: RelayServer
    private let home: TemporaryDirectory

    /// Starts a relay with no accounts.
    public init() throws {
        let switchboard = Switchboard()
        self.switchboard = switchboard
        home = try TemporaryDirectory()
        let data: String = home.url.appending(path: "relay").path
        let store = try SQLiteRelayStore(directory: data)
        let blobs = try BlobKeeper(store: store, objects: DiskBlobStore(dataDirectory: data))
        server = try RelayServer(
            relay: Relay(store: store, blobs: blobs, configuration: Relay.Configuration(openSignUp: true)),
            host: "127.0.0.1", port: 0, settings: RelayServer.Settings(), log: EventLog { _ in },
            front: { SwitchedHandler(relay: $0, switchboard: switchboard) })
        guard let url = URL(string: "http://127.0.0.1:\(server.port)") else {
            throw VaultError(.failed, "The test relay has no address.")
        }
        self.url = url
    }

    /// While this is true, every request fails with `relayUnreachable`.
    ///
    /// Setting it also ends the requests that are waiting, a watch's too. The relay may have acted on those.
    public var isOffline: Bool {
        get { switchboard[Switchboard.trunk].isOffline }
        set { switchboard.change(Switchboard.trunk) { $0.isOffline = newValue } }
    }

    /// Added to each request: half on its way there, and half on its way back. It is kept between zero and an hour.
    public var delay: Duration {
        get { switchboard[Switchboard.trunk].delay }
        set { switchboard.change(Switchboard.trunk) { $0.delay = newValue } }
    }

    /// Creates an account, and returns its first device.
    ///
    /// - Parameter account: By default, a name that is not in use.
    /// - Parameter deviceName: By default, `device-` and a number.
    public func makeVault(account: String? = nil, deviceName: String? = nil) async throws -> Vault {
        let link = makeLink()
        return try await Vault.create(
            relay: link.url, account: account ?? "account-\(link.line)", credential: credential,
            directory: makeDirectory(), keyProvider: InMemoryKeyProvider(),
            deviceName: deviceName ?? "device-\(link.line)"
        ).vault
    }

    /// Joins another device to a vault that ``credential`` opens. It has the notes that had been synced by then.
    public func makeDevice(of vault: Vault, deviceName: String? = nil) async throws -> Vault {
        let link = makeLink()
        return try await Vault.join(
            relay: link.url, account: vault.status().account, credential: credential, directory: makeDirectory(),
            keyProvider: InMemoryKeyProvider(), deviceName: deviceName ?? "device-\(link.line)")
    }

    /// Creates a vault with no relay, for a test that connects it later.
    public func makeLocalVault(deviceName: String = "local") async throws -> Vault {
        try await Vault.createLocal(
            directory: makeDirectory(), keyProvider: InMemoryKeyProvider(), deviceName: deviceName)
    }

    /// Opens a device's directory once more, as another process or the app's next launch would.
    public func reopen(_ vault: Vault) async throws -> Vault {
        try await Vault.open(directory: URL(filePath: vault.directory.path), keyProvider: vault.keyProvider)
    }

    /// A new empty directory, for a state or a mirrored folder. It is deleted with the relay.
    public func makeDirectory() throws -> URL { try home.makeChild() }

    /// A new link, for a device that the test sets up itself.
    public func makeLink() -> Link { link(on: switchboard.addLine()) }

    /// The link that a device uses. Each one that this relay makes has its own.
    ///
    /// - Throws: ``VaultError/Code/invalidInput`` if the device was given another address.
    public func link(of vault: Vault) async throws -> Link {
        let address = try await vault.status().relay
        guard let line = switchboard.lines.first(where: { link(on: $0).url.absoluteString == address }) else {
            throw VaultError(
                .invalidInput, "This device uses none of the test relay's links. Give it the url from makeLink().")
        }
        return link(on: line)
    }

    private func link(on line: Int) -> Link {
        Link(url: url.appending(path: SwitchedHandler.name(of: line)), line: line, switchboard: switchboard)
    }
}
