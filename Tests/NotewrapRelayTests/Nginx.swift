import Glibc
import NotewrapHTTPServer
import NotewrapTestSupport
import Testing

/// A real nginx on loopback, which serves these relays under `/notes`.
final class Nginx {
    static let program = ["/usr/sbin/nginx", "/usr/bin/nginx"].first { (path: String) in access(path, X_OK) == 0 }

    private struct Silent: HTTPHandler {
        func screen(_ head: HTTPRequest) -> HTTPResponse? { .error(503, code: "", message: "") }
        func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {}
    }

    let endpoint: Endpoint
    private let scratch: Scratch
    private let process: Subprocess

    /// - Parameter rule: More directives for the location.
    init(_ relays: [Endpoint], rule: String = "") throws {
        scratch = try Scratch()
        // nginx cannot pick a free port by itself.
        let port = try HTTPServer(host: "127.0.0.1", port: 0, limits: .init(bodySize: 0), handler: Silent()).port
        let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \($0);" }
        let configuration = try scratch.write(
            "nginx.conf",
            """
            daemon off; master_process off; pid nginx.pid; events {}
            http {
                access_log off; \(paths.joined(separator: " "))
                upstream relay { \(relays.map { "server 127.0.0.1:\($0.port) max_fails=0;" }.joined(separator: " ")) }
                server {
                    listen 127.0.0.1:\(port);
                    location /notes/ {
                        \(rule)
                        proxy_pass http://relay/;
                        proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
                    }
                }
            }
            """)
        process = try Subprocess([#require(Self.program), "-e", "stderr", "-p", scratch.path, "-c", configuration])
        endpoint = Endpoint(port: port, prefix: "/notes")
        try eventually("nginx starts") { scratch.exists("nginx.pid") || !process.isRunning }
        try #require(process.isRunning, "\(process.errors)")
    }
}

extension Trait where Self == ConditionTrait {
    static var needsNginx: Self { needs("nginx", Nginx.program != nil) }
}
