import Dispatch
import NotewrapCommandLine
import NotewrapRelay
import NotewrapSupport

/// The TLS that `serve` speaks, with a key of its own or with certificate files that it follows.
final class ServedTLS: @unchecked Sendable {
    enum Source {
        case ownKey(OwnKeyFile)
        case files(CertificateFiles)

        /// Nil for plain HTTP.
        init?(_ arguments: Arguments) throws {
            guard let mode = arguments[.tls] else {
                guard arguments.has(.certificate) || arguments.has(.key) else { return nil }
                self = .files(try CertificateFiles(arguments))
                return
            }
            guard mode == "auto", !arguments.has(.certificate) else {
                throw UsageError("Give --tls auto, or else --tls-cert FILE and --tls-key FILE.")
            }
            self = .ownKey(try OwnKeyFile(arguments))
        }
    }

    /// As it was at the start.
    let identity: TLSIdentity
    let certificate: CurrentCertificate
    private let log: EventLog
    private let queue: DispatchQueue = DispatchQueue(label: "relay-certificate")
    /// Once `follow` has been called, only `queue` uses it.
    private var files: CertificateFiles?
    private var timer: (any DispatchSourceTimer)?

    init(_ source: Source, record: ServingRecord, log: EventLog) throws {
        self.log = log
        switch source {
        case .files(var files):
            identity = try files.read()
            self.files = files
        case .ownKey(let file):
            let (identity, isNew) = try file.loadOrCreate(for: record)
            self.identity = identity
            if isNew {
                log.warning(
                    "tls_key_made",
                    "made a TLS key in \(file.path.printable). Back it up, since devices will take no other")
            }
        }
        certificate = CurrentCertificate(identity.certificate)
        if identity.certificate.isSelfSigned {
            log.info("tls_key", "the relay's key is \(identity.pin) (for devices to pin)")
        }
    }

    /// Gives the server each renewal, until `stop()`.
    func follow(with server: RelayServer, renewed: @escaping @Sendable () throws -> Void) {
        guard files != nil else { return }
        nonisolated(unsafe) let server: RelayServer = server
        let timer: any DispatchSourceTimer = DispatchSource.makeTimerSource(queue: queue)
        timer.setEventHandler { [self] in
            guard renew(server) else { return }
            do {
                try renewed()
            } catch {
                log.error("storage_failed", "\(error)")
            }
        }
        timer.schedule(deadline: .now(), repeating: .seconds(CertificateFiles.pollSeconds))
        timer.resume()
        self.timer = timer
    }

    func stop() { timer?.cancel() }

    private func renew(_ server: RelayServer) -> Bool {
        do {
            guard let next = try files?.readIfChanged() else { return false }
            try server.renew(next.forServer)
            certificate.replace(with: next.certificate)
            log.info("tls_reloaded", "serving the renewed certificate")
            return true
        } catch {
            log.warning("tls_not_reloaded", "still serving the old certificate, until the files change again: \(error)")
            return false
        }
    }
}
