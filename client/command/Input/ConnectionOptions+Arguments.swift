import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

extension ConnectionOptions {
    init(_ arguments: Arguments) throws {
        self.init()
        allowsHTTP = arguments.has(Options.allowHTTP)
        if let fingerprint = arguments[Options.relayKey], fingerprint != "none" {
            guard !arguments.has(Options.caFile) else {
                throw UsageError("With a pinned key no authority counts, so leave --ca-file out.")
            }
            relayKey = try RelayKey(fingerprint)
        }
        if let name = arguments.values[Options.caFile.name] {
            let certificates = try File.input(name).readAll(limit: 1 << 20)
            guard certificates.text.firstRange(of: "-----BEGIN CERTIFICATE-----") != nil else {
                throw UsageError(
                    "\(name.printable) holds no PEM certificate. To convert a DER file: openssl x509 -inform der")
            }
            extraAuthorities = Data(certificates)
        }
    }

    /// A relay's address, if these options permit it.
    func relayURL(_ text: String) throws -> URL {
        guard let url = URL(string: try Vault.relayAddress(text, connection: self)) else {
            throw UsageError("'\(text.printable)' is not a URL.")
        }
        return url
    }
}
