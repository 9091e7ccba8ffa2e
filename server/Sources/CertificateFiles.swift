import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

/// The files of `--tls-cert` and `--tls-key`. They are compared by content, since a renewal may write into them, rename
/// others over them, or turn a symlink anywhere in their paths.
struct CertificateFiles {
    static let pollSeconds: Int = 2

    private let paths: [Bytes]
    /// Nil for a file that could not be read.
    private var seen: [Bytes?] = []

    init(_ arguments: Arguments) throws {
        paths = try [Option.certificate, .key].map { Bytes(try arguments.required($0).utf8) }
    }

    mutating func read() throws -> TLSIdentity { try Self.identity(in: look()) }

    /// Nil if the files are as they were at the last look. So each fault is thrown once.
    mutating func readIfChanged() throws -> TLSIdentity? {
        let before: [Bytes?] = seen
        let contents: [Result<Bytes, any Error>] = look()
        return before == seen ? nil : try Self.identity(in: contents)
    }

    private mutating func look() -> [Result<Bytes, any Error>] {
        let contents: [Result<Bytes, any Error>] = paths.map { path in
            Result { try File(path).readAll(limit: TLSIdentity.fileLimit) }
        }
        seen = contents.map { try? $0.get() }
        return contents
    }

    private static func identity(in contents: [Result<Bytes, any Error>]) throws -> TLSIdentity {
        try TLSIdentity(chain: contents[0].get(), key: contents[1].get())
    }
}
