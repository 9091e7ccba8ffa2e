import NotewrapCrypto
import NotewrapSupport
import Testing

/// Feeds `input` to a stream in parts that line up with nothing.
func stream(
    _ input: Bytes, partSize: Int = 10_007, _ make: (@escaping CobblestoneStream.Sink) throws -> CobblestoneStream
) throws -> Bytes {
    var output: Bytes = []
    let stream = try make { output += $0 }
    for start in stride(from: 0, to: input.count, by: partSize) {
        try input[start...].prefix(partSize).withUnsafeBytes(stream.write)
    }
    try stream.finish()
    return output
}

@Suite struct StreamTests {
    private let key: SecretKey<Void> = SecretKey()

    @Test(arguments: [0, 1, 16_383, 16_384, 262_143, 262_144, 262_145, 600_000], [37, 1 << 20])
    func streamedAndOneShotFormsOpenEachOther(size: Int, partSize: Int) throws {
        let message = SystemRandom().bytes(size)
        let streamed = try stream(message, partSize: partSize) {
            try CobblestoneStream(sealingWith: key, context: [1], into: $0)
        }
        #expect(try Cobblestone.open(streamed, key: key, context: [1]) == message)
        let opened = try stream(Cobblestone.seal(message, key: key, context: [1]), partSize: partSize) {
            CobblestoneStream(openingWith: key, context: [1], into: $0)
        }
        #expect(opened == message)
    }

    @Test(arguments: [0, 1, 16_383, 16_384, 16_385, 40_000], [0, 1, 16_383, 16_384, 49_151, 50_000])
    func partsAreSealedAsOneMessage(first: Int, second: Int) throws {
        for third in [0, 1, 16_384] {
            let message = SystemRandom().bytes(first + second + third)
            let parts = [message[..<first], message[first..<first + second], message[(first + second)...]]
            let sealed = try Cobblestone.seal(parts: parts, key: key, context: [1], random: SystemRandom())
            #expect(try Cobblestone.open(sealed, key: key, context: [1]) == message)
        }
    }

    @Test(arguments: [0, 55, 56, 56 + 16_400, 56 + 16 * 16_400, 56 + 16 * 16_400 + 15])
    func messageCutAtABoundaryIsRefused(length: Int) throws {
        let sealed = try Cobblestone.seal(Bytes(repeating: 7, count: 16 * 16_384), key: key, context: [])
        #expect(throws: CryptoError.authenticationFailed) {
            try stream(Bytes(sealed.prefix(length))) { CobblestoneStream(openingWith: key, context: [], into: $0) }
        }
    }

    @Test func finishedStreamSealsNothingMore() throws {
        let stream = try CobblestoneStream(sealingWith: key, context: []) { _ in }
        try stream.finish()
        #expect(throws: CryptoError.self) { try stream.finish() }
    }
}
