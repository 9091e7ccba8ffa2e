import NotewrapCrypto
import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport

/// A certificate chain and its key, in PEM.
struct TLSIdentity: Sendable {
    static let fileLimit: Int = 1 << 20

    let chain: Bytes
    let key: Bytes
    let certificate: Certificate

    init(chain: Bytes, key: Bytes) throws {
        guard let certificate = Certificate(pem: chain) else {
            throw Failure("--tls-cert has no certificate. It must be PEM, with the relay's own one first.")
        }
        self.chain = chain
        self.key = key
        self.certificate = certificate
    }

    var pin: KeyPin { KeyPin(of: certificate) }

    var forServer: HTTPServer.Identity { HTTPServer.Identity(certificates: chain, key: key) }
}
