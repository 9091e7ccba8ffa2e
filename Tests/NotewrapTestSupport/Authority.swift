import Testing

/// A certificate authority, played by `openssl`.
package struct Authority {
    private let scratch: Scratch
    private static let request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(
        separator: " "
    ).map(String.init)

    package init(in scratch: Scratch) throws {
        self.scratch = scratch
        try Subprocess.run(Self.request + ["-subj", "/CN=authority", "-out", file, "-keyout", scratch["ca.key"]])
            .checked()
    }

    /// Its own certificate, for `--ca-file`.
    package var file: String { scratch["ca.pem"] }

    /// Writes NAME.pem and NAME.key, and gives the relay's options for them.
    ///
    /// - Parameter hosts: Such as `DNS:localhost,IP:127.0.0.1`.
    @discardableResult
    package func issue(_ name: String, for hosts: String) throws -> [String] {
        let (certificate, key) = (scratch[name + ".pem"], scratch[name + ".key"])
        try Subprocess.run(
            Self.request + [
                "-subj", "/CN=" + name, "-CA", file, "-CAkey", scratch["ca.key"], "-addext", "subjectAltName=" + hosts,
                "-addext", "basicConstraints=CA:FALSE", "-out", certificate, "-keyout", key,
            ]
        ).checked()
        return ["--tls-cert", certificate, "--tls-key", key]
    }
}
