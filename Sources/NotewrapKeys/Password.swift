import CUtf8proc
import Glibc
import NotewrapCrypto
import NotewrapSupport

/// A password in NFC, so that it is the same however a keyboard composes it.
package struct Password: Sendable {
    package static let sizeLimit: Int = 4096

    package let secret: SecretBytes

    package init(_ text: String) throws {
        if let problem = Self.problem(withFormOf: text) { throw CredentialError(problem.description) }
        guard let normal = utf8proc_NFC(text) else { throw CryptoError.libraryFailure("utf8proc_NFC") }
        let count = strlen(UnsafeRawPointer(normal).assumingMemoryBound(to: CChar.self))
        secret = SecretBytes(UnsafeBufferPointer(start: normal, count: count))
        explicit_bzero(normal, count)
        free(normal)
    }

    static func problem(withFormOf text: String) -> PasswordProblem? {
        if text.isEmpty { return .empty }
        if text.utf8.count > sizeLimit { return .tooLong(maximumBytes: sizeLimit) }
        return text.utf8.contains(0) ? .containsNUL : nil
    }
}

/// How a password becomes a 32-byte secret.
package enum PasswordKDF: Sendable, Equatable {
    case argon2id(memoryKiB: Int, passes: Int, lanes: Int)
    case pbkdf2(rounds: Int)

    /// Costs arrive from the relay: low ones would ease its guessing, and high ones would hang the device.
    package var hasAcceptableCosts: Bool {
        switch self {
        case .argon2id(let memory, let passes, let lanes):
            (65_536...1_048_576).contains(memory) && (3...16).contains(passes) && (4...16).contains(lanes)
        case .pbkdf2(let rounds): (600_000...10_000_000).contains(rounds)
        }
    }

    /// The account is mixed into the salt, so that a relay cannot make two accounts share one.
    package func derive(_ password: Password, salt: Bytes, account: String) throws -> SecretBytes {
        guard hasAcceptableCosts else { throw CredentialError("The password's hashing costs are out of range.") }
        let mixed = Digest(of: labelled("password-salt", [Bytes(account.utf8), salt])).bytes
        switch self {
        case .argon2id(let memory, let passes, let lanes):
            return try PasswordHashing.argon2id(
                password.secret, salt: mixed, memoryKiB: UInt32(memory), passes: UInt32(passes), lanes: UInt32(lanes))
        case .pbkdf2(let rounds): return try PasswordHashing.pbkdf2(password.secret, salt: mixed, rounds: rounds)
        }
    }

    func json(salt: Bytes) -> JSON {
        switch self {
        case .argon2id(let memory, let passes, let lanes):
            [
                "algorithm": "argon2id", "memoryKiB": .number(memory), "passes": .number(passes),
                "lanes": .number(lanes), "salt": .string(salt.base64URL),
            ]
        case .pbkdf2(let rounds):
            ["algorithm": "pbkdf2-sha256", "rounds": .number(rounds), "salt": .string(salt.base64URL)]
        }
    }
}
