import Glibc
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Empty files in a state directory, each named after the public key of a recovery code that is being signed up.
///
/// A device that dies once the relay has accepted has no database yet. It can only join, and then finds the note.
struct UnshownCodeNotes: Sendable {
    private static let prefix: Bytes = Bytes("unshown-code-".utf8)

    let directory: String

    var codes: [VerifyingKey] {
        let names = (try? Directory(path: directory).names()) ?? []
        return names.filter { $0.starts(with: Self.prefix) }.compactMap {
            Bytes(hex: Bytes($0.dropFirst(Self.prefix.count)).text).flatMap(VerifyingKey.init(bytes:))
        }
    }

    /// The note stays unless the relay refuses, since after any other failure the account may exist.
    func noting<Value>(_ code: VerifyingKey, during signUp: () throws -> Value) throws -> Value {
        let folder = try Directory(path: directory)
        _ = try folder.open(Self.name(of: code), flags: O_WRONLY | O_CREAT)
        try folder.file.flush()
        do {
            return try signUp()
        } catch let error where error is Refusal || (error as? VaultError)?.cause == .spentInvite {
            try? folder.remove(Self.name(of: code))
            throw error
        }
    }

    func removeAll() { for code in codes { try? Directory(path: directory).remove(Self.name(of: code)) } }

    private static func name(of code: VerifyingKey) -> Bytes { prefix + Bytes(code.bytes.hex.utf8) }
}
