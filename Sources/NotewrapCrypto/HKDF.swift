import NotewrapSupport

/// RFC 5869.
package enum HKDF {
    package static func sha256(_ key: SecretBytes, salt: Bytes = [], info: Bytes, count: Int) throws -> SecretBytes {
        try expand(extract(key, salt: salt), info: info, count: count)
    }

    static func extract(_ key: SecretBytes, salt: Bytes) throws -> SecretBytes {
        try (salt.isEmpty ? Bytes(repeating: 0, count: 32) : salt).withUnsafeBytes { salt in
            try key.withUnsafeBytes { try HMAC.sha256(key: salt, $0) }
        }
    }

    static func expand(_ key: SecretBytes, info: Bytes, count: Int, using hash: HMAC.Hash = .sha256) throws
        -> SecretBytes
    {
        guard (1...255 * 32).contains(count) else { throw CryptoError.invalidParameter("HKDF gives 1 to 8160 bytes") }
        // OpenSSL's own HKDF looks its algorithms up by name for every block, which costs more than the hashing.
        let mac = try key.withUnsafeBytes { try HMAC(hash, key: $0) }
        let blocks = (count + hash.size - 1) / hash.size
        let output = try SecretBytes(count: blocks * hash.size) { output in
            for block in 0..<blocks {
                let start = block * hash.size
                if block > 0 {
                    try mac.restart()
                    try mac.update(UnsafeRawBufferPointer(rebasing: output[start - hash.size..<start]))
                }
                try info.withUnsafeBytes(mac.update)
                try withUnsafeBytes(of: UInt8(block + 1), mac.update)
                try mac.finish(into: UnsafeMutableRawBufferPointer(rebasing: output[start..<start + hash.size]))
            }
        }
        return output.count == count ? output : output.withUnsafeBytes { SecretBytes($0[..<count]) }
    }
}
