import NotewrapSupport

/// Cobblestone-256 (c2sp.org/chunked-encryption): key-committing AES-256-GCM in chunks of 16 KiB.
package enum Cobblestone {
    static let saltSize: Int = 24
    static let headerSize: Int = saltSize + 32
    static let chunkSize: Int = 16 * 1024
    static let sealedChunkSize: Int = chunkSize + AESGCM.tagSize

    package static func sealedSize(of count: Int) -> Int {
        headerSize + count + (count / chunkSize + 1) * AESGCM.tagSize
    }

    package static func seal<Purpose>(
        _ message: Bytes, key: SecretKey<Purpose>, context: Bytes, random: any RandomSource = SystemRandom()
    ) throws -> Bytes {
        var schedule = try Schedule(key: key.secret, salt: random.bytes(saltSize), context: context)
        return try fill(sealedSize(of: message.count), from: message) { input, output in
            output.copyBytes(from: schedule.header)
            return try headerSize + schedule.seal(input, isEnd: true, into: .init(rebasing: output[headerSize...]))
        }
    }

    /// Seals the parts as one message. It copies only the chunks that lie across two of them.
    package static func seal<Purpose>(
        parts: [ArraySlice<UInt8>], key: SecretKey<Purpose>, context: Bytes, random: any RandomSource
    ) throws -> Bytes {
        var schedule = try Schedule(key: key.secret, salt: random.bytes(saltSize), context: context)
        return try Bytes(unsafeUninitializedCapacity: sealedSize(of: parts.reduce(0) { $0 + $1.count })) {
            buffer, written in
            let output = UnsafeMutableRawBufferPointer(buffer)
            output.copyBytes(from: schedule.header)
            written = headerSize
            func add(_ input: ArraySlice<UInt8>, isEnd: Bool = false) throws {
                let rest = UnsafeMutableRawBufferPointer(rebasing: output[written...])
                written += try input.withUnsafeBytes { try schedule.seal($0, isEnd: isEnd, into: rest) }
            }
            var begun: Bytes = []
            for part in parts {
                let filling = part.prefix(begun.isEmpty ? 0 : chunkSize - begun.count)
                begun += filling
                guard begun.count % chunkSize == 0 else { continue }
                let rest = part.dropFirst(filling.count)
                try add(begun[...])
                try add(rest.dropLast(rest.count % chunkSize))
                begun = Bytes(rest.suffix(rest.count % chunkSize))
            }
            try add(begun[...], isEnd: true)
        }
    }

    package static func open<Purpose>(_ sealed: Bytes, key: SecretKey<Purpose>, context: Bytes) throws -> Bytes {
        var schedule = try Schedule(key: key.secret, header: Bytes(sealed.prefix(headerSize)), context: context)
        return try fill(sealed.count - headerSize, from: sealed) { input, output in
            try schedule.open(.init(rebasing: input[headerSize...]), isEnd: true, into: output)
        }
    }

    private static func fill(
        _ capacity: Int, from input: Bytes,
        _ body: (UnsafeRawBufferPointer, UnsafeMutableRawBufferPointer) throws -> Int
    ) throws -> Bytes {
        try Bytes(unsafeUninitializedCapacity: capacity) { buffer, initialized in
            initialized = try input.withUnsafeBytes { try body($0, UnsafeMutableRawBufferPointer(buffer)) }
        }
    }

    /// One message's keys, and how far it has come. Input is whole chunks, except at the end.
    struct Schedule {
        let header: Bytes
        private let cipher: AESGCM
        private let baseNonce: Bytes
        private var position: Int = 0

        init(key: SecretBytes, salt: Bytes, context: Bytes) throws {
            let info = Bytes("c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\0".utf8) + salt + context
            let material = try HKDF.expand(key, info: info, count: 76, using: .sha512)
            (cipher, baseNonce, header) = try material.withUnsafeBytes {
                (try AESGCM(key: SecretBytes($0[..<32])), Bytes($0[32..<44]), salt + $0[44...])
            }
        }

        init(key: SecretBytes, header: Bytes, context: Bytes) throws {
            guard header.count == headerSize else { throw CryptoError.authenticationFailed }
            try self.init(key: key, salt: Bytes(header[..<saltSize]), context: context)
            guard SecretBytes(self.header) == SecretBytes(header) else { throw CryptoError.wrongKey }
        }

        /// Returns the number of bytes written.
        mutating func seal(
            _ input: UnsafeRawBufferPointer, isEnd: Bool, into output: UnsafeMutableRawBufferPointer
        ) throws -> Int {
            let chunks = input.count / chunkSize + (isEnd ? 1 : 0)
            for index in 0..<chunks {
                try cipher.seal(
                    .init(rebasing: input[(index * chunkSize)...].prefix(chunkSize)), nonce: nextNonce(),
                    into: .init(rebasing: output[(index * sealedChunkSize)...]))
            }
            return input.count + chunks * AESGCM.tagSize
        }

        /// Returns the number of bytes written.
        mutating func open(
            _ input: UnsafeRawBufferPointer, isEnd: Bool, into output: UnsafeMutableRawBufferPointer
        ) throws -> Int {
            let chunks = input.count / sealedChunkSize + (isEnd ? 1 : 0)
            for index in 0..<chunks {
                try cipher.open(
                    .init(rebasing: input[(index * sealedChunkSize)...].prefix(sealedChunkSize)), nonce: nextNonce(),
                    into: .init(rebasing: output[(index * chunkSize)...]))
            }
            return input.count - chunks * AESGCM.tagSize
        }

        private mutating func nextNonce() -> Bytes {
            var nonce = baseNonce
            for place in 0..<8 { nonce[11 - place] ^= UInt8(truncatingIfNeeded: position >> (8 * place)) }
            position += 1
            return nonce
        }
    }
}
