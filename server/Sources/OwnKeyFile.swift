import Glibc
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapSystem

/// The file with the key of `--tls auto`. The database has only its fingerprint, so that a lost key is noticed, and
/// never replaced by itself.
struct OwnKeyFile {
    private static let wayOut: String =
        "To change keys, which every device must then accept, run 'notewrap-relay tls forget --yes'."

    let path: Bytes

    init(_ arguments: Arguments) throws {
        let usual: String? = arguments.has(.database) ? nil : arguments[.data].map { $0 + "/tls-key.pem" }
        guard let path = arguments.values[Option.key.name] ?? usual.map({ Bytes($0.utf8) }) else {
            throw UsageError(
                "The relay's own key is kept in --data DIR. With --database, name a file for it that all replicas "
                    + "share: --tls-key FILE.")
        }
        self.path = path
    }

    /// Makes the key if the relay has never had one.
    func loadOrCreate(for record: ServingRecord) throws -> (identity: TLSIdentity, isNew: Bool) {
        let isNew: Bool = try read() == nil && record.ownKey() == nil
        if isNew {
            // Another replica may get there first.
            try unless(EEXIST) { try Self.create(path, with: TLSKey().pem()) }
        }
        return (try load(for: record), isNew)
    }

    func load(for record: ServingRecord) throws -> TLSIdentity {
        guard let pem = try read() else {
            throw Failure(
                "\(path.printable) is missing, and devices know this relay by the key that was in it. Put it back "
                    + "from its backup, or from another replica. " + Self.wayOut)
        }
        guard let key = TLSKey(pem: pem) else {
            throw Failure(
                "\(path.printable) is not a PEM private key without a passphrase. It was left untouched. Put the "
                    + "relay's key back from its backup.")
        }
        let identity: TLSIdentity = try TLSIdentity(chain: key.selfSignedCertificate(), key: pem)
        let known: KeyPin = try record.adopt(identity.pin)
        guard known == identity.pin else {
            throw Failure(
                "\(path.printable) has the key \(identity.pin), but devices know this relay by \(known). Put that one "
                    + "there, from its backup or from another replica. " + Self.wayOut)
        }
        return identity
    }

    /// Writes a file that only its owner may read. It gets its name once it is whole and durable, and replaces nothing.
    static func create(_ path: Bytes, with contents: Bytes) throws {
        let name: Bytes = Bytes(path.reversed().prefix { $0 != .slash }.reversed())
        let directory: Directory = try Directory(path: name == path ? "." : Bytes(path.dropLast(name.count)).text)
        let temporary: Bytes = Bytes("tls-key-\(SystemRandom().bytes(6).hex).partial".utf8)
        let file: File = try directory.open(temporary, flags: O_WRONLY | O_CREAT | O_EXCL)
        defer { try? directory.remove(temporary) }
        try file.write(contents[...])
        try file.flush()
        try directory.rename(temporary, to: name)
        try directory.file.flush()
    }

    private func read() throws -> Bytes? { try unless(ENOENT) { try File(path).readAll(limit: TLSIdentity.fileLimit) } }
}
