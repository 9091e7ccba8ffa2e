import Foundation
import NotewrapTestSupport
import Testing

struct SlowLinkTests {
    @Test(
        .needsNamespaces, .needs("Caddy and tc", ["caddy", "tc", "openssl"].allSatisfy(Subprocess.exists)),
        arguments: [("caddy", "1mbit", 4_000_000), ("tunnel", "64kbit", 200_000)])
    func linkThatMovesBytesGetsThere(route: String, rate: String, bytes: Int) throws {
        let scratch = try Scratch()
        let script = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "../Support/slow-link.sh")
        try Subprocess.run([
            "unshare", "-Urn", script.path, Subprocess.product(""), scratch.path, route, rate, "\(bytes)",
        ])
        .checked()
        #expect(["b/up.bin", "b/down.bin"].map { scratch.bytes($0)?.count } == [bytes, bytes])
    }
}
