import CMicroHTTPD
import Glibc
import NotewrapSupport
import Synchronization

/// An HTTP/1.1 server on libmicrohttpd. It serves from creation until `stop()`.
package final class HTTPServer: @unchecked Sendable {
    package struct Limits: Sendable {
        package var bodySize: Int
        package var connections: Int = 16_384
        /// Holds a connection's request line and headers, so it bounds them too.
        package var connectionMemory: Int = 16 * 1024
        package var idleSeconds: Int = 60

        package init(bodySize: Int) { self.bodySize = bodySize }
    }

    package let port: Int
    private let handler: any HTTPHandler
    private let limits: Limits
    private var daemon: OpaquePointer?
    /// The exchanges whose connections are suspended. Nil once the server is stopping.
    private let waiting: Mutex<[ObjectIdentifier: Exchange]?> = Mutex([:])

    /// Port 0 takes a free one.
    package init(host: String, port: Int, limits: Limits, threads: Int = 1, handler: any HTTPHandler) throws {
        let socket = try ListeningSocket(host: host, port: port)
        self.port = socket.port
        self.handler = handler
        self.limits = limits
        daemon = nw_mhd_start(
            socket.descriptor, UInt32(threads), UInt32(limits.connections), limits.connectionMemory,
            UInt32(limits.idleSeconds),
            { context, connection, path, method, _, data, count, slot in
                guard let context, let connection, let path, let method, let count, let slot else { return .NO }
                let server = Unmanaged<HTTPServer>.fromOpaque(context).takeUnretainedValue()
                guard let known = slot.pointee else {
                    let exchange = Exchange(connection, method: String(cString: method), path: String(cString: path))
                    slot.pointee = Unmanaged.passRetained(exchange).toOpaque()
                    return server.begin(exchange)
                }
                let chunk = UnsafeRawBufferPointer(start: data, count: count.pointee)
                count.pointee = 0
                return server.advance(Unmanaged<Exchange>.fromOpaque(known).takeUnretainedValue(), chunk)
            },
            { _, _, slot, _ in
                if let known = slot?.pointee { Unmanaged<Exchange>.fromOpaque(known).release() }
                slot?.pointee = nil
            }, Unmanaged.passUnretained(self).toOpaque())
        guard daemon != nil else { throw ListenError("libmicrohttpd did not start") }
    }

    deinit { stop() }

    /// Closes every connection and the port. Not to be called from a handler.
    package func stop() {
        // libmicrohttpd aborts if it is stopped while a connection is suspended.
        let wasServing = waiting.withLock { waiting in
            defer { waiting = nil }
            for exchange in (waiting ?? [:]).values { MHD_resume_connection(exchange.connection) }
            return waiting != nil
        }
        if wasServing, let daemon { MHD_stop_daemon(daemon) }
    }

    private var tooLarge: HTTPResponse {
        .error(413, code: "too_large", message: "The request's body is over the limit of \(limits.bodySize) bytes.")
    }

    private func begin(_ exchange: Exchange) -> MHD_Result {
        let announced = exchange.request.headers["content-length"].map { Int($0) ?? .max } ?? 0
        // A client that is still sending misses an early answer, so a body that is only a little too long is
        // read and dropped first.
        guard announced <= limits.bodySize * 4 else { return exchange.send(tooLarge) }
        exchange.refusal = announced > limits.bodySize ? tooLarge : handler.screen(exchange.request)
        return .YES
    }

    private func advance(_ exchange: Exchange, _ chunk: UnsafeRawBufferPointer) -> MHD_Result {
        guard chunk.isEmpty else {
            exchange.received += chunk.count
            if exchange.received > limits.bodySize { exchange.refusal = tooLarge }
            if exchange.refusal == nil { exchange.request.body.append(contentsOf: chunk) }
            return exchange.received > limits.bodySize * 4 ? .NO : .YES
        }
        if let refusal = exchange.refusal { return exchange.send(refusal) }
        if !exchange.isDispatched {
            exchange.isDispatched = true
            let request = exchange.request
            exchange.request.body = []
            handler.handle(request) { [weak self] response in self?.complete(exchange, with: response) }
        }
        let response: HTTPResponse? = waiting.withLock { waiting in
            if let response = exchange.response { return response }
            guard waiting != nil else { return .error(503, code: "unavailable", message: "The server is stopping.") }
            waiting?[ObjectIdentifier(exchange)] = exchange
            MHD_suspend_connection(exchange.connection)
            return nil
        }
        return response.map(exchange.send) ?? .YES
    }

    private func complete(_ exchange: Exchange, with response: HTTPResponse) {
        waiting.withLock { waiting in
            exchange.response = response
            if waiting?.removeValue(forKey: ObjectIdentifier(exchange)) != nil {
                MHD_resume_connection(exchange.connection)
            }
        }
    }
}
