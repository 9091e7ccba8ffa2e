/// An HTTP/1.1 server on libmicrohttpd. It serves from creation until `stop()`, or until it is released.
package final class HTTPServer: Sendable {
    /// Apart, because the server's threads hold it while they work. If one of them had the last reference to what stops
    /// them, it would wait for its own end.
    private let core: ServerCore

    /// Port 0 takes a free one. With an identity, it speaks only TLS.
    package init(
        host: String, port: Int, limits: Limits, threads: Int = 1, identity: Identity? = nil, handler: any HTTPHandler
    ) throws {
        core = try ServerCore(
            host: host, port: port, limits: limits, threads: threads, identity: identity, handler: handler)
    }

    deinit { core.stop() }

    package var port: Int { core.port }

    package var connectionCount: Int { core.connectionCount }

    /// Gives a server that speaks TLS another identity. Open connections end after their next answer. If this throws,
    /// nothing has changed. Not to be called from a handler.
    package func renew(_ identity: Identity) throws { try core.renew(identity) }

    /// Closes every connection and the port, after giving the requests that have begun up to `seconds` to end.
    /// Not to be called from a handler.
    package func stop(finishingWithin seconds: Int = 0) { core.stop(finishingWithin: seconds) }
}
