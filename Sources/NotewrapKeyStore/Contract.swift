import NotewrapCrypto
import NotewrapSupport

/// The refusals that every provider shares.
package enum Contract {
    package static let namespaceLimit: Int = 64
    static let lastKey: KeyStoreError = .invalidRequest("The last key cannot be removed. Create another first.")

    package static func check(namespace: String) throws {
        let allowed = { (byte: UInt8) in byte.isASCIILetterOrDigit || "._-".utf8.contains(byte) }
        guard (1...namespaceLimit).contains(namespace.utf8.count), namespace.utf8.allSatisfy(allowed) else {
            throw KeyStoreError.invalidRequest("A namespace has 1 to 64 characters of A-Z, a-z, 0-9, '.', '_' and '-'.")
        }
    }

    package static func check(id: Int) throws {
        guard id > 0 else { throw KeyStoreError.invalidRequest("A key's ID is above zero.") }
    }

    static func severalKeys(_ namespace: String) -> KeyStoreError {
        .keyUnavailable("The namespace \(namespace) holds several keys. Ask for one by its ID.")
    }

    package static func noFirstKey(_ namespace: String) -> KeyStoreError {
        .keyUnavailable("The namespace \(namespace) has no key, and a further key needs a first. Nothing was created.")
    }
}

extension KeyStoreError {
    /// For a failure of the cipher itself, as when memory runs out.
    init(_ error: CryptoError) {
        self = .keyUnavailable("A cryptographic operation failed (\(error)). Free memory and try again.")
    }
}
