import CLinux
import Glibc
import NotewrapCommandLine
import NotewrapHTTPServer
import NotewrapRelay
import NotewrapSupport
import NotewrapSystem

extension RelayCommands {
    private static let log: EventLog = EventLog { printError($0) }

    @Sendable static func serve(_ arguments: Arguments) throws {
        var address = try arguments.address(.listen) ?? .standard
        var settings: RelayServer.Settings = try settings(arguments)
        let monitor: Address? = try arguments.address(.metricsListen)
        var configuration: Relay.Configuration = try configuration(arguments)
        configuration.isBehindProxy = !settings.limits.proxies.isEmpty
        let tlsSource: ServedTLS.Source? = try ServedTLS.Source(arguments)
        guard !arguments.has(.tls) || configuration.publicURL?.hasPrefix("http://") != true else {
            throw UsageError("With --tls auto the relay speaks TLS, so --public-url starts with https://.")
        }
        let usesS3: Bool = arguments[.blobs] ?? Arguments.localBlobs != Arguments.localBlobs
        guard arguments.has(.blobs) || !arguments.has(.s3Endpoint) else {
            throw UsageError("--s3-endpoint needs --blobs s3://BUCKET/PREFIX.")
        }
        let claim = try claimDirectory(arguments)
        defer { withExtendedLifetime(claim) {} }
        let blobs: BlobKeeper = try arguments.blobs(creating: true)
        if usesS3 { try blobs.probe() }
        let record: ServingRecord = ServingRecord(blobs.store)
        let tls: ServedTLS? = try tlsSource.map { try ServedTLS($0, record: record, log: log) }
        if tls == nil, let key = try record.ownKey() {
            log.warning(
                "tls_off",
                "serving plain HTTP, so devices that have pinned the key \(key) cannot sync. Add --tls auto. If you "
                    + "have given that key up, run 'notewrap-relay tls forget --yes'")
        }
        settings.identity = tls?.identity.forServer
        configuration.certificate = tls?.certificate
        let relay = try Relay(store: blobs.store, blobs: blobs, configuration: configuration)

        keepFreedBodies()
        catchTermination()
        let server = try listening(on: address) {
            try RelayServer(relay: relay, host: address.host, port: address.port, settings: settings, log: log)
        }
        if var monitor {
            monitor.port = try listening(on: monitor) {
                try server.serveMetrics(host: monitor.host, port: monitor.port)
            }
            log.info("metrics", "metrics at http://\(monitor)/metrics")
        }
        address.port = server.port
        let whereabouts: Whereabouts = Whereabouts(of: configuration, on: address)
        try record.keep(whereabouts)
        tls?.follow(with: server) { [configuration, address] in
            try record.keep(Whereabouts(of: configuration, on: address))
        }
        if configuration.isBehindProxy, configuration.publicURL == nil {
            log.warning(
                "no_public_url",
                "behind a proxy, only --public-url lets the relay refuse a login that another relay passes on")
        }
        if try !configuration.openSignUp && !relay.hasAccounts() { try logInvite(relay.invite(), at: whereabouts) }
        log.info(
            "listening", "listening on \(settings.identity == nil ? "http" : "https")://\(address)",
            ["version": .string(productVersion), "connections": .number(settings.limits.connections)])
        waitForTermination()
        tls?.stop()
        server.stop()
        blobs.store.tidy()
        log.info("stopped", "stopped")
    }

    private static func logInvite(_ code: String, at whereabouts: Whereabouts) throws {
        log.info("invite", "no accounts yet; single-use invite: \(code) (for \(Relay.inviteDays) days)")
        // A relay on plain HTTP is likely behind a proxy, whose address it cannot guess.
        guard whereabouts.hasTLS || whereabouts.publicURL != nil, let url = try? whereabouts.url(given: nil) else {
            return
        }
        let link: String = try whereabouts.link(to: url, invite: code)
        log.info("invite_link", "paste this link to \(url) into 'notewrap init': \(link)")
    }

    /// By default glibc gives a freed body back to the kernel, which then has to clear new pages for the next.
    private static func keepFreedBodies() {
        mallopt(M_MMAP_THRESHOLD, 2 << 20)
        mallopt(M_TRIM_THRESHOLD, 8 << 20)
    }

    /// Locks the data directory for as long as the result lives. A second relay would not wake this one's long polls.
    private static func claimDirectory(_ arguments: Arguments) throws -> Directory? {
        guard arguments[.database] == nil, let path = arguments[.data] else { return nil }
        let directory = try Directory.create(path: path)
        guard try directory.file.tryLock() else {
            throw Failure(
                "Another relay is serving \(path.printable), and was left alone. Stop it first, or use --database to "
                    + "run several.")
        }
        return directory
    }

    private static func listening<Value>(on address: Address, _ start: () throws -> Value) throws -> Value {
        do {
            return try start()
        } catch let error as ListenError {
            throw Failure("cannot listen on \(address): \(error)")
        }
    }

    private static func configuration(_ arguments: Arguments) throws -> Relay.Configuration {
        let url = arguments[.publicURL].map { String($0.reversed().drop { $0 == "/" }.reversed()) }
        guard url.map({ $0.hasPrefix("https://") || $0.hasPrefix("http://") }) ?? true else {
            throw UsageError("--public-url takes the address that devices use, such as https://relay.example.org.")
        }
        var configuration = Relay.Configuration(openSignUp: arguments.has(.openSignUp), publicURL: url)
        configuration.quota = try arguments[.quota].map(parseSize) ?? configuration.quota
        return configuration
    }

    private static func settings(_ arguments: Arguments) throws -> RelayServer.Settings {
        var settings = RelayServer.Settings()
        var limits = settings.limits
        limits.proxies = try (arguments[.proxies] ?? "").split { $0 == "," || $0 == " " }.map { text in
            guard let network = Network(String(text)) else {
                throw UsageError("'\(String(text).printable)' is not an IP address, or a range such as 10.0.0.0/8.")
            }
            return network
        }
        let wanted = try arguments.number(.connections) ?? limits.connections
        limits.connectionsPerAddress = try arguments.number(.connectionsPerAddress) ?? limits.connectionsPerAddress
        limits.bodyMemory = try arguments[.bodyMemory].map(parseSize) ?? limits.bodyMemory
        guard wanted >= 8, limits.connectionsPerAddress >= 8, limits.bodyMemory >= 8 << 20 else {
            throw UsageError("One device needs limits of at least 8 connections, and 8MiB of --body-memory.")
        }
        limits.bodyMemoryPerGroup = min(limits.bodyMemoryPerGroup, limits.bodyMemory / 2)
        limits.bodyMemoryPerSender = min(limits.bodyMemoryPerSender, limits.bodyMemory / 4)
        limits.connections = min(wanted, raiseDescriptorLimit())
        (settings.limits, settings.longPolls) = (limits, limits.connections - limits.connections / 8)
        settings.logsRequests = arguments.has(.logRequests)
        return settings
    }

    /// Returns how many descriptors connections may take, which leaves some for the storage and for refusals.
    private static func raiseDescriptorLimit() -> Int {
        let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
        var limit = rlimit()
        getrlimit(resource, &limit)
        var raised = rlimit(rlim_cur: limit.rlim_max, rlim_max: limit.rlim_max)
        let allowed = setrlimit(resource, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur
        return max(Int(clamping: allowed) - 256 - 2 * HTTPServer.Limits.spare, 8)
    }
}
