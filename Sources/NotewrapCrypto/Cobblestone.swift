import NotewrapSupport

/// Cobblestone-256 (c2sp.org/chunked-encryption): key-committing AES-256-GCM in chunks of 16 KiB.
package enum Cobblestone {
    private static let saltSize: Int = 24
    private static let headerSize: Int = saltSize + 32
    private static let chunkSize: Int = 16 * 1024
    private static let sealedChunkSize: Int = chunkSize + AESGCM.tagSize

    package static func sealedSize(of count: Int) -> Int {
        headerSize + count + (count / chunkSize + 1) * AESGCM.tagSize
    }

    package static func seal<Purpose>(
        _ message: Bytes, key: SecretKey<Purpose>, context: Bytes, random: any RandomSource = SystemRandom()
    ) throws -> Bytes {
        let salt = random.bytes(saltSize)
        let schedule = try Schedule(key: key.secret, salt: salt, context: context)
        return try fill(sealedSize(of: message.count), from: message) { input, output in
            output.copyBytes(from: salt + schedule.commitment)
            for index in 0...input.count / chunkSize {
                try schedule.cipher.seal(
                    UnsafeRawBufferPointer(rebasing: input[(index * chunkSize)...].prefix(chunkSize)),
                    nonce: schedule.nonce(index),
                    into: UnsafeMutableRawBufferPointer(rebasing: output[(headerSize + index * sealedChunkSize)...]))
            }
        }
    }

    package static func open<Purpose>(_ sealed: Bytes, key: SecretKey<Purpose>, context: Bytes) throws -> Bytes {
        guard sealed.count >= headerSize else { throw CryptoError.authenticationFailed }
        let schedule = try Schedule(key: key.secret, salt: Bytes(sealed[..<saltSize]), context: context)
        guard SecretBytes(schedule.commitment) == SecretBytes(sealed[saltSize..<headerSize]) else {
            throw CryptoError.wrongKey
        }
        let (fullChunks, lastChunk) = (sealed.count - headerSize).quotientAndRemainder(dividingBy: sealedChunkSize)
        guard lastChunk >= AESGCM.tagSize else { throw CryptoError.authenticationFailed }
        return try fill(fullChunks * chunkSize + lastChunk - AESGCM.tagSize, from: sealed) { input, output in
            for index in 0...fullChunks {
                let chunk = input[(headerSize + index * sealedChunkSize)...].prefix(sealedChunkSize)
                try schedule.cipher.open(
                    UnsafeRawBufferPointer(rebasing: chunk), nonce: schedule.nonce(index),
                    into: UnsafeMutableRawBufferPointer(rebasing: output[(index * chunkSize)...]))
            }
        }
    }

    private static func fill(
        _ count: Int, from input: Bytes, _ body: (UnsafeRawBufferPointer, UnsafeMutableRawBufferPointer) throws -> Void
    ) throws -> Bytes {
        try Bytes(unsafeUninitializedCapacity: count) { buffer, initialized in
            try input.withUnsafeBytes { try body($0, UnsafeMutableRawBufferPointer(buffer)) }
            initialized = count
        }
    }

    private struct Schedule {
        let cipher: AESGCM
        let commitment: Bytes
        private let baseNonce: Bytes

        init(key: SecretBytes, salt: Bytes, context: Bytes) throws {
            let info = Bytes("c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\0".utf8) + salt + context
            let material = try HKDF.expand(key, info: info, count: 76, digest: "SHA512")
            (cipher, baseNonce, commitment) = try material.withUnsafeBytes {
                (try AESGCM(key: SecretBytes($0[..<32])), Bytes($0[32..<44]), Bytes($0[44...]))
            }
        }

        func nonce(_ index: Int) -> Bytes {
            var nonce = baseNonce
            for place in 0..<8 { nonce[11 - place] ^= UInt8(truncatingIfNeeded: index >> (8 * place)) }
            return nonce
        }
    }
}
