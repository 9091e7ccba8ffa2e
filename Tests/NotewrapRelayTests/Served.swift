import NotewrapHTTPServer
import NotewrapPostgres
import NotewrapRelay
import NotewrapSQLite
import NotewrapSystem
import NotewrapTestSupport
import Synchronization
import Testing

/// A clock that moves only when a test moves it.
final class ManualClock: WallClock {
    private let milliseconds = Atomic<Int64>(1_800_000_000_000)

    var now: Int64 { milliseconds.load(ordering: .relaxed) }

    func sleep(milliseconds: Int) { self.milliseconds.add(Int64(milliseconds), ordering: .relaxed) }

    func advance(seconds: Int) { sleep(milliseconds: seconds * 1000) }
}

/// An empty database of either kind.
final class Storage {
    enum Kind: CaseIterable {
        case sqlite, postgres

        static let available = allCases.filter { $0 == .sqlite || Cluster.programs != nil }
    }

    let scratch: Scratch
    let cluster: Cluster?
    var bucket: Bucket?

    init(_ kind: Kind, bucket: Bucket? = nil) throws {
        (scratch, cluster) = (try Scratch(), kind == .postgres ? try Cluster() : nil)
        self.bucket = bucket
    }

    var options: [String] {
        (cluster.map { ["--database", $0.url] } ?? ["--data", scratch["data"]]) + (bucket?.options ?? [])
    }

    func open() throws -> any RelayStore {
        guard let cluster else { return try SQLiteRelayStore(directory: scratch["data"]) }
        return try PostgresRelayStore(#require(PostgresAddress(cluster.url)))
    }

    /// Nil if the blobs stay in the database.
    func objects() throws -> (any BlobStore)? {
        if let bucket { return try bucket.store() }
        return cluster == nil ? DiskBlobStore(dataDirectory: scratch["data"]) : nil
    }

    func objectNames() throws -> [ObjectName] { try #require(try objects()).names() }

    func number(_ query: String) throws -> Int? {
        if let cluster { return try Int(cluster.sql(query).dropLast()) }
        return try Database(path: scratch["data/relay.db"], create: false).first(query) { $0.int(0) }
    }

    /// Runs `notewrap-relay` on it.
    func run(_ arguments: String...) throws -> Subprocess.Result {
        try Subprocess.run(
            [Subprocess.product("notewrap-relay")] + arguments + options, environment: Bucket.environment)
    }
}

extension BlobStore {
    func names() throws -> [ObjectName] {
        var names: [ObjectName] = []
        try list {
            names += $0
            return true
        }
        return names.sorted()
    }
}

/// The real HTTP server and store, in this process so that a test can set the clock. It trusts loopback as a proxy
/// unless the test says otherwise.
final class Served {
    let clock = ManualClock()
    let storage: Storage
    let relay: Relay
    let server: RelayServer

    convenience init(
        on kind: Storage.Kind = .sqlite, openSignUp: Bool = true,
        settings adjust: (inout RelayServer.Settings) -> Void = { _ in }
    ) throws {
        try self.init(Storage(kind), openSignUp: openSignUp, settings: adjust)
    }

    init(_ storage: Storage, openSignUp: Bool = true, settings adjust: (inout RelayServer.Settings) -> Void = { _ in })
        throws
    {
        self.storage = storage
        let store = try storage.open()
        let blobs = try BlobKeeper(store: store, objects: storage.objects(), clock: clock)
        relay = try Relay(store: store, blobs: blobs, configuration: .init(openSignUp: openSignUp), clock: clock)
        var settings = RelayServer.Settings()
        settings.limits.proxies = [try #require(Network("127.0.0.0/8"))]
        adjust(&settings)
        server = try RelayServer(relay: relay, host: "127.0.0.1", port: 0, settings: settings, log: EventLog { _ in })
    }

    var endpoint: Endpoint { Endpoint(port: server.port) }

    func used() throws -> Int {
        var total = 0
        try relay.accounts { total += $0.used }
        return total
    }
}

/// The real command, serving with open sign-up.
final class Serving {
    let process: Subprocess
    let endpoint: Endpoint
    private let storage: Storage

    init(_ storage: Storage, _ options: [String] = [], port: Int = 0, through launcher: [String] = []) throws {
        let serve = [Subprocess.product("notewrap-relay"), "serve", "--open-signup", "--listen", "127.0.0.1:\(port)"]
        let process = try Subprocess(launcher + serve + storage.options + options, environment: Bucket.environment)
        try eventually("the relay listens") { process.errors.contains("listening on") || !process.isRunning }
        let match = try #require(
            process.errors.firstMatch(of: /listening on \w+:\/\/[\d.]+:(\d+)/), "\(process.errors)")
        (self.process, self.storage, endpoint) = (process, storage, Endpoint(port: Int(match.1) ?? 0))
    }

    /// The listener of `--metrics-listen`.
    var monitor: Endpoint {
        Endpoint(port: process.errors.firstMatch(of: /:(\d+)\/metrics/).flatMap { Int($0.1) } ?? 0)
    }
}
