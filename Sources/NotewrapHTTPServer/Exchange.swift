import CMicroHTTPD
import NotewrapSupport

/// One request and its answer. `response` is guarded by the server's lock; the rest belongs to the connection's thread.
final class Exchange: @unchecked Sendable {
    let connection: OpaquePointer
    let descriptor: Int32
    let start: ContinuousClock.Instant = .now
    var request: HTTPRequest
    var allowance: Allowance = Allowance(bodySize: 0)
    /// What it has of the server's `BodyBudget`.
    var held: Int = 0
    var received: Int = 0
    /// Its `Content-Length`, or 0.
    var announced: Int = 0
    /// When its deadline was last put off.
    var renewed: ContinuousClock.Instant = .now
    var refusal: HTTPResponse?
    var isDispatched: Bool = false
    var response: HTTPResponse?

    init(_ connection: OpaquePointer, method: String, path: String) {
        (self.connection, descriptor) = (connection, nw_mhd_descriptor(libmicrohttpd, connection))
        request = HTTPRequest(
            method: method, path: path, query: Self.values(connection, .GET_ARGUMENT_KIND),
            headers: Self.values(connection, .HEADER_KIND))
        request.peer = Network(nw_mhd_peer(libmicrohttpd, connection))
    }

    func send(_ response: HTTPResponse) -> MHD_Result {
        let native = response.body.withUnsafeBytes {
            libmicrohttpd.MHD_create_response_from_buffer(
                $0.count, UnsafeMutableRawPointer(mutating: $0.baseAddress), .RESPMEM_MUST_COPY)
        }
        guard let native else { return .NO }
        defer { libmicrohttpd.MHD_destroy_response(native) }
        for (name, value) in response.headers where libmicrohttpd.MHD_add_response_header(native, name, value) != .YES {
            return .NO
        }
        return libmicrohttpd.MHD_queue_response(connection, UInt32(response.status), native)
    }

    private static func values(_ connection: OpaquePointer, _ kind: MHD_ValueKind) -> [String: String] {
        var values: [String: String] = [:]
        withUnsafeMutablePointer(to: &values) { values in
            _ = libmicrohttpd.MHD_get_connection_values(
                connection, kind,
                { context, _, name, value in
                    guard let context, let name else { return .YES }
                    let values = context.assumingMemoryBound(to: [String: String].self)
                    let (key, text) = (String(cString: name).lowercased(), value.map { String(cString: $0) } ?? "")
                    // Repeated fields are one list, in order, as RFC 9110 has it.
                    values.pointee[key] = values.pointee[key].map { $0 + ", " + text } ?? text
                    return .YES
                }, values)
        }
        return values
    }
}
