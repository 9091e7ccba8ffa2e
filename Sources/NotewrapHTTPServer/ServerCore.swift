import CMicroHTTPD
import Dispatch
import Glibc
import NotewrapSupport
import Synchronization

/// Every call needs an `HTTPServer`, and none is made unless the library has loaded.
nonisolated(unsafe) let libmicrohttpd: nw_mhd = nw_mhd_load()

/// The part of an `HTTPServer` that libmicrohttpd's threads call into.
final class ServerCore: @unchecked Sendable {
    typealias Limits = HTTPServer.Limits
    typealias Identity = HTTPServer.Identity

    /// A body comes a few KiB at a time. Once it is this long, it gets its room in steps of this size.
    private static let bodyStep: Int = 65_536
    private static let renewalPause: Duration = .milliseconds(100)

    let port: Int
    private let handler: any HTTPHandler
    private let limits: Limits
    private let threads: Int
    private let budget: BodyBudget
    private let connections: Connections
    private let watchdog: any DispatchSourceTimer = DispatchSource.makeTimerSource(queue: .global())
    private let exchanges: Atomic<Int> = Atomic(0)
    private let acceptor: Acceptor
    /// The exchanges whose connections are suspended. Nil once the server is stopping.
    private let waiting: Mutex<[ObjectIdentifier: Exchange]?> = Mutex([:])

    init(
        host: String, port: Int, limits: Limits, threads: Int, identity: Identity?, handler: any HTTPHandler
    ) throws {
        connections = Connections(limits: limits, isPlain: identity == nil) {
            handler.answered("", status: $0, after: .zero)
        }
        watchdog.setEventHandler { [connections] in connections.cutLate() }
        watchdog.schedule(deadline: .now() + 1, repeating: 1)
        watchdog.resume()
        if let failure = libmicrohttpd.failure {
            throw ListenError("libmicrohttpd did not load (\(String(cString: failure))). Install it")
        }
        let socket = try ListeningSocket(host: host, port: port)
        (self.port, self.handler, self.limits, self.threads) = (socket.port, handler, limits, threads)
        budget = BodyBudget(limits: limits)
        acceptor = Acceptor(socket, limits: limits)
        acceptor.start(with: try startDaemons(identity))
    }

    func renew(_ identity: Identity) throws { acceptor.turn(to: try startDaemons(identity)) }

    private func startDaemons(_ identity: Identity?) throws -> Daemons {
        try Daemons(threads: threads, limits: limits, identity: identity) { try startDaemon(memory: $0, identity) }
    }

    private func startDaemon(memory: Int, _ identity: Identity?) throws -> OpaquePointer {
        // libmicrohttpd's limit on time is a little wider than ours, which gives an answer.
        let daemon: OpaquePointer? = nw_mhd_start(
            libmicrohttpd, memory, UInt32(clamping: limits.idleSeconds + 5), identity?.certificates, identity?.key,
            { context, connection, path, method, _, data, count, slot in
                guard let context, let connection, let path, let method, let count, let slot else { return .NO }
                let server = Unmanaged<ServerCore>.fromOpaque(context).takeUnretainedValue()
                guard let known = slot.pointee else {
                    let exchange = Exchange(connection, method: String(cString: method), path: String(cString: path))
                    slot.pointee = Unmanaged.passRetained(exchange).toOpaque()
                    return server.begin(exchange)
                }
                let chunk = UnsafeRawBufferPointer(start: data, count: count.pointee)
                count.pointee = 0
                return server.advance(Unmanaged<Exchange>.fromOpaque(known).takeUnretainedValue(), chunk)
            },
            { context, _, slot, _ in
                guard let context, let known = slot?.pointee else { return }
                slot?.pointee = nil
                let server = Unmanaged<ServerCore>.fromOpaque(context).takeUnretainedValue()
                server.end(Unmanaged<Exchange>.fromOpaque(known).takeRetainedValue())
            },
            { context, connection, _, event in
                guard let context else { return }
                let server = Unmanaged<ServerCore>.fromOpaque(context).takeUnretainedValue()
                let descriptor: Int32 = nw_mhd_descriptor(libmicrohttpd, connection)
                guard event == .CONNECTION_NOTIFY_STARTED else {
                    server.connections.closed(descriptor)
                    return server.acceptor.closed(descriptor)
                }
                server.connections.opened(descriptor, from: Network(nw_mhd_peer(libmicrohttpd, connection)))
            },
            { context, _, connection in
                guard let context else { return nil }
                let open = Unmanaged<ServerCore>.fromOpaque(context).takeUnretainedValue().connections
                open.sawRequestLine(on: nw_mhd_descriptor(libmicrohttpd, connection))
                return nil
            }, Unmanaged.passUnretained(self).toOpaque())
        guard let daemon else {
            throw ListenError(
                identity == nil
                    ? "libmicrohttpd did not start"
                    : "TLS did not start. The certificate and the key must be PEM, match, and need no passphrase")
        }
        return daemon
    }

    /// For a start that has failed half way.
    deinit { stop() }

    var connectionCount: Int { connections.count }

    func stop(finishingWithin seconds: Int = 0) {
        let deadline = ContinuousClock.now + .seconds(seconds)
        while exchanges.load(ordering: .relaxed) > 0, ContinuousClock.now < deadline { usleep(5000) }
        watchdog.cancel()
        // libmicrohttpd aborts if it is stopped while a connection is suspended.
        let wasServing = waiting.withLock { waiting in
            defer { waiting = nil }
            for exchange in (waiting ?? [:]).values { libmicrohttpd.MHD_resume_connection(exchange.connection) }
            return waiting != nil
        }
        guard wasServing else { return }
        acceptor.stop()
    }

    private func begin(_ exchange: Exchange) -> MHD_Result {
        exchanges.add(1, ordering: .relaxed)
        guard expectBody(of: exchange) else { return .NO }
        let headers = exchange.request.headers
        let announced = headers["content-length"].map { Int($0) ?? .max } ?? 0
        exchange.announced = announced
        // A roomy connection must take no more than any other would.
        let isHeadTooLong: Bool = nw_mhd_head_size(libmicrohttpd, exchange.connection) > limits.connectionMemory
        let excess: Excess? = connections.excess(of: exchange.descriptor) ?? (isHeadTooLong ? .headSize : nil)
        switch excess.map({ .refused(limits.refusal(of: $0)) }) ?? handler.admit(exchange.request) {
        case .refused(let refusal): exchange.refusal = refusal
        case .admitted(let allowance):
            exchange.allowance = allowance
            exchange.allowance.bodySize = min(allowance.bodySize, limits.bodySize)
            if announced > exchange.allowance.bodySize { exchange.refusal = tooLarge(exchange) }
        }
        // A client that is still sending misses an early answer, so a body that is only a little too long is
        // read and dropped first.
        let isListening = headers["expect"]?.lowercased() == "100-continue"
        guard isListening || announced > limits.bodySize * 4, let refusal = exchange.refusal else { return .YES }
        return send(refusal, in: exchange)
    }

    private func advance(_ exchange: Exchange, _ chunk: UnsafeRawBufferPointer) -> MHD_Result {
        guard chunk.isEmpty else { return receive(chunk, in: exchange) }
        if let refusal = exchange.refusal { return send(refusal, in: exchange) }
        if !exchange.isDispatched {
            exchange.isDispatched = true
            guard connections.enter(.working, on: exchange.descriptor, until: nil) else { return .NO }
            let request = exchange.request
            exchange.request = HTTPRequest(method: request.method, path: request.path)
            handler.handle(request) { [weak self] response in self?.complete(exchange, with: response) }
        }
        let response: HTTPResponse? = waiting.withLock { waiting in
            if let response = exchange.response.take() { return response }
            guard waiting != nil else { return .error(503, code: "unavailable", message: "The server is stopping.") }
            waiting?[ObjectIdentifier(exchange)] = exchange
            libmicrohttpd.MHD_suspend_connection(exchange.connection)
            return nil
        }
        return response.map { send(hold($0.body.count, for: exchange) ? $0 : crowded, in: exchange) } ?? .YES
    }

    private func receive(_ chunk: UnsafeRawBufferPointer, in exchange: Exchange) -> MHD_Result {
        exchange.received += chunk.count
        guard .now - exchange.renewed < Self.renewalPause || expectBody(of: exchange) else { return .NO }
        if exchange.refusal == nil {
            if exchange.received > exchange.allowance.bodySize {
                exchange.refusal = tooLarge(exchange)
            } else if exchange.received <= exchange.held || makeRoom(in: exchange) {
                exchange.request.body.append(contentsOf: chunk)
            } else {
                exchange.refusal = crowded
            }
        }
        guard let refusal = exchange.refusal else { return .YES }
        exchange.request.body = []
        hold(0, for: exchange)
        guard exchange.received > limits.bodySize * 4 else { return .YES }
        connections.cut(exchange.descriptor, saying: refusal)
        return .NO
    }

    private func makeRoom(in exchange: Exchange) -> Bool {
        guard exchange.received >= Self.bodyStep else { return hold(exchange.received, for: exchange) }
        let expected: Int = max(min(exchange.announced, exchange.allowance.bodySize), exchange.received)
        guard hold(min(exchange.received + Self.bodyStep, expected), for: exchange) else { return false }
        // This spares the copies of a growing array. Its pages take memory only as they are filled.
        if expected > exchange.received { exchange.request.body.reserveCapacity(expected) }
        return true
    }

    private func send(_ response: HTTPResponse, in exchange: Exchange) -> MHD_Result {
        let deadline = ContinuousClock.now + time(toMove: response.body.count)
        guard connections.enter(.answering, on: exchange.descriptor, until: deadline) else { return .NO }
        handler.answered(exchange.request.path, status: response.status, after: .now - exchange.start)
        var response: HTTPResponse = response
        response.headers.merge(limits.commonHeaders) { own, _ in own }
        if acceptor.isOutdated(exchange.descriptor) { response.headers["Connection"] = "close" }
        return exchange.send(response)
    }

    private func complete(_ exchange: Exchange, with response: HTTPResponse) {
        waiting.withLock { waiting in
            exchange.response = response
            if waiting?.removeValue(forKey: ObjectIdentifier(exchange)) != nil {
                libmicrohttpd.MHD_resume_connection(exchange.connection)
            }
        }
    }

    private func end(_ exchange: Exchange) {
        hold(0, for: exchange)
        connections.enter(.idle, on: exchange.descriptor, until: .now + .seconds(limits.idleSeconds))
        exchanges.subtract(1, ordering: .relaxed)
    }

    private func expectBody(of exchange: Exchange) -> Bool {
        exchange.renewed = .now
        let idle: ContinuousClock.Instant = exchange.renewed + Self.renewalPause + .seconds(limits.idleSeconds)
        let deadline = min(exchange.start + time(toMove: exchange.received), idle)
        return connections.enter(.body, on: exchange.descriptor, until: deadline)
    }

    private func time(toMove count: Int) -> Duration { .seconds(limits.graceSeconds) + .milliseconds(count) }

    @discardableResult
    private func hold(_ count: Int, for exchange: Exchange) -> Bool {
        guard budget.resize(from: exchange.held, to: count, for: exchange.allowance) else { return false }
        exchange.held = count
        return true
    }

    private func tooLarge(_ exchange: Exchange) -> HTTPResponse {
        limits.refusal(of: .bodySize(limit: exchange.allowance.bodySize))
    }

    private var crowded: HTTPResponse { limits.refusal(of: .bodyMemory) }
}
