import Glibc
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem
import Testing

/// A loopback connection that speaks HTTP byte by byte, so that a test can also speak it badly.
final class Wire {
    struct Reply {
        var status: Int
        var headers: [String: String]
        var body: Bytes

        var code: String? { (try? JSON(parsing: body))?["error"]?["code"]?.string }

        @discardableResult
        func checked(sourceLocation: SourceLocation = #_sourceLocation) throws -> Bytes {
            try #require(status == 200, "\(body.text)", sourceLocation: sourceLocation)
            return body
        }

        func value<Value: BinaryCodable>(sourceLocation: SourceLocation = #_sourceLocation) throws -> Value {
            try Value(decoding: checked(sourceLocation: sourceLocation))
        }
    }

    private let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)

    init(port: Int) throws {
        var address = sockaddr_in()
        (address.sin_family, address.sin_port) = (sa_family_t(AF_INET), UInt16(port).bigEndian)
        address.sin_addr.s_addr = UInt32(0x7f00_0001).bigEndian
        var patience = timeval(tv_sec: 50, tv_usec: 0)
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, socklen_t(MemoryLayout<timeval>.size))
        try withUnsafeBytes(of: address) { raw in
            _ = try systemCall("connect") {
                connect(descriptor, raw.bindMemory(to: sockaddr.self).baseAddress, socklen_t(raw.count))
            }
        }
    }

    deinit { close(descriptor) }

    static func head(_ route: Route, token: Bytes? = nil, length: Int, extra: String = "", prefix: String = "") -> Bytes
    {
        let authorization = token.map { "Authorization: Bearer \($0.base64URL)\r\n" } ?? ""
        let fields = "Host: relay\r\nContent-Length: \(length)\r\n\(authorization)\(extra)"
        return Bytes("\(route.method) \(prefix)\(route.rawValue) HTTP/1.1\r\n\(fields)\r\n".utf8)
    }

    @discardableResult
    func send(_ bytes: Bytes) -> Wire {
        var rest = bytes[...]
        while !rest.isEmpty {
            let count = rest.withUnsafeBytes { Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
            guard count > 0 else { break }
            rest = rest.dropFirst(count)
        }
        return self
    }

    /// Whether the server has answered or hung up.
    var hasNews: Bool {
        var watched = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        return poll(&watched, 1, 0) > 0
    }

    /// The status is 0 if the server hangs up instead.
    func reply() -> Reply {
        var (received, buffer): (Bytes, Bytes) = ([], Bytes(repeating: 0, count: 65_536))
        while true {
            let count = recv(descriptor, &buffer, buffer.count, 0)
            if count < 0, errno == EINTR { continue }
            guard count > 0 else { return Reply(status: 0, headers: [:], body: []) }
            received += buffer[..<count]
            guard let gap = received.firstRange(of: "\r\n\r\n".utf8) else { continue }
            let lines = Bytes(received[..<gap.lowerBound]).text.split(separator: "\r\n")
            let fields = lines.dropFirst().map { $0.split(separator: ": ", maxSplits: 1) }
            let headers = Dictionary(fields.map { ($0[0].lowercased(), String($0.last ?? "")) }) { $1 }
            guard received.count - gap.upperBound >= Int(headers["content-length"] ?? "0") ?? 0 else { continue }
            let status = Int(lines[0].split(separator: " ")[1]) ?? 0
            return Reply(status: status, headers: headers, body: Bytes(received[gap.upperBound...]))
        }
    }
}

/// Where a test reaches a relay.
struct Endpoint {
    var port: Int
    var headers = ""
    var prefix = ""

    /// The same relay, as a proxy would reach it for this client.
    func forwarding(_ address: String) -> Endpoint { Endpoint(port: port, headers: "X-Forwarded-For: \(address)\r\n") }

    func metrics() throws -> String {
        try Wire(port: port).send(Bytes("GET /metrics HTTP/1.0\r\n\r\n".utf8)).reply().checked().text
    }

    func start(_ route: Route, _ body: Bytes = [], token: Bytes? = nil) throws -> Wire {
        try Wire(port: port).send(
            Wire.head(route, token: token, length: body.count, extra: headers, prefix: prefix) + body)
    }

    func call(_ route: Route, _ body: Bytes = [], token: Bytes? = nil) throws -> Wire.Reply {
        try start(route, body, token: token).reply()
    }
}
