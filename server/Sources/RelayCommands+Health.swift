import Glibc
import NotewrapCommandLine
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

extension RelayCommands {
    private static let healthSeconds: Int = 4

    /// Speaks plain HTTP by itself, since a client library would double the image's libraries.
    @Sendable static func checkHealth(_ arguments: Arguments) throws {
        let hasTLS: Bool = arguments.has(.tls) || arguments.has(.certificate)
        guard !hasTLS || arguments.has(.metricsListen) else {
            throw UsageError("A relay that serves TLS is checked through --metrics-listen. Give that to both commands.")
        }
        var address = try arguments.address(.metricsListen) ?? arguments.address(.listen) ?? .standard
        address.host = ["0.0.0.0": "127.0.0.1", "::": "::1"][address.host] ?? address.host
        let connection = try connect(to: address)
        try connection.write(Bytes("GET \(Route.health.rawValue) HTTP/1.0\r\n\r\n".utf8)[...])
        let answer = try unless(EAGAIN) { try connection.read(upTo: 1024).text } ?? ""
        guard answer.dropFirst(8).hasPrefix(" 200"), answer.hasSuffix("ok\n") else {
            throw Failure(
                "The relay at \(address) is not ready. Its log has the cause, unless it serves TLS: then it must be asked at its --metrics-listen."
            )
        }
        try printLine("ok")
    }

    private static func connect(to address: Address) throws -> File {
        var hints = addrinfo()
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var found: UnsafeMutablePointer<addrinfo>?
        let status = getaddrinfo(address.host, String(address.port), &hints, &found)
        guard status == 0, let target = found?.pointee else {
            throw Failure("cannot find \(address): \(String(cString: gai_strerror(status)))")
        }
        defer { freeaddrinfo(found) }
        let action = "reach the relay at \(address)"
        let file = File(
            try systemCall(action) { socket(target.ai_family, target.ai_socktype, 0) }, name: Bytes("\(address)".utf8))
        var patience = timeval(tv_sec: healthSeconds, tv_usec: 0)
        for option in [SO_SNDTIMEO, SO_RCVTIMEO] {
            setsockopt(file.descriptor, SOL_SOCKET, option, &patience, socklen_t(MemoryLayout<timeval>.size))
        }
        try systemCall(action) { Glibc.connect(file.descriptor, target.ai_addr, target.ai_addrlen) }
        return file
    }
}
