import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport

extension HTTPRequest {
    var token: Bytes? {
        if let own = headers[Route.tokenHeader.lowercased()] { return Bytes(base64URL: own) }
        guard let value = headers["authorization"], value.hasPrefix("Bearer ") else { return nil }
        return Bytes(base64URL: String(value.dropFirst(7)))
    }

    /// The nearest address that is no trusted proxy. Each proxy appends the address that it saw to
    /// `X-Forwarded-For`, so whatever stands to the left of that one is the client's own claim.
    package func address(behind proxies: [Network]) -> Bytes {
        var address = peer
        // By bytes: a client can end its claim with a character that Unicode joins to the proxy's comma.
        for hop in (headers["x-forwarded-for"] ?? "").utf8.split(separator: UInt8(ascii: ",")).reversed() {
            guard let current = address, proxies.contains(where: { $0.contains(current) }),
                let next = Network(hop.filter { $0 != 0x20 && $0 != 0x09 }.text)
            else { break }
            address = next
        }
        return address?.subscriber.bytes ?? []
    }
}
