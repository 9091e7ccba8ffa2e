import CArgon2
import COpenSSL
import NotewrapSupport

package enum PasswordHashing {
    package static func argon2id(
        _ password: SecretBytes, salt: Bytes, memoryKiB: UInt32, passes: UInt32, lanes: UInt32
    ) throws -> SecretBytes {
        try SecretBytes(count: 32) { output in
            let status = password.withUnsafeBytes {
                nw_argon2id(
                    passes, memoryKiB, lanes, $0.baseAddress, $0.count, salt, salt.count, output.baseAddress, 32)
            }
            guard status == ARGON2_OK.rawValue else {
                throw CryptoError.libraryFailure("Argon2: " + String(cString: argon2_error_message(status)))
            }
        }
    }

    /// PBKDF2-HMAC-SHA-256.
    package static func pbkdf2(_ password: SecretBytes, salt: Bytes, rounds: Int, count: Int = 32) throws -> SecretBytes
    {
        guard let rounds = Int32(exactly: rounds), let length = Int32(exactly: password.count),
            let saltLength = Int32(exactly: salt.count), let outputLength = Int32(exactly: count), count > 0
        else { throw CryptoError.invalidParameter("a PBKDF2 parameter is out of range") }
        return try SecretBytes(count: count) { output in
            let status = password.withUnsafeBytes {
                PKCS5_PBKDF2_HMAC(
                    $0.baseAddress?.assumingMemoryBound(to: CChar.self), length, salt, saltLength, rounds,
                    Algorithms.sha256, outputLength, output.start)
            }
            try check(status, "PKCS5_PBKDF2_HMAC")
        }
    }
}
