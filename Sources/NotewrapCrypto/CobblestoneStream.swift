import COpenSSL
import NotewrapSupport

/// Seals or opens one Cobblestone message that arrives in parts of any size, in constant memory.
///
/// Opened bytes are authentic, but only `finish` shows that the message is whole. Drop a stream that has thrown.
package final class CobblestoneStream {
    package typealias Sink = (UnsafeRawBufferPointer) throws -> Void

    private enum Stage {
        case sealing(Cobblestone.Schedule)
        case readingHeader(key: SecretBytes, context: Bytes)
        case opening(Cobblestone.Schedule)
        case ended
    }

    /// Enough to make system calls cheap, and few enough to stay in the processor's cache.
    private static let chunksInBatch: Int = 16
    private static let capacity: Int = chunksInBatch * Cobblestone.sealedChunkSize

    private let input: UnsafeMutableRawBufferPointer = .allocate(byteCount: capacity, alignment: 16)
    private let output: UnsafeMutableRawBufferPointer = .allocate(byteCount: capacity, alignment: 16)
    private let sink: Sink
    private var stage: Stage
    private var filled: Int = 0

    package init<Purpose>(
        sealingWith key: SecretKey<Purpose>, context: Bytes, random: any RandomSource = SystemRandom(),
        into sink: @escaping Sink
    ) throws {
        let salt = random.bytes(Cobblestone.saltSize)
        let schedule = try Cobblestone.Schedule(key: key.secret, salt: salt, context: context)
        (stage, self.sink) = (.sealing(schedule), sink)
        try schedule.header.withUnsafeBytes(sink)
    }

    package init<Purpose>(openingWith key: SecretKey<Purpose>, context: Bytes, into sink: @escaping Sink) {
        (stage, self.sink) = (.readingHeader(key: key.secret, context: context), sink)
    }

    deinit {
        for buffer in [input, output] {
            OPENSSL_cleanse(buffer.baseAddress, buffer.count)
            buffer.deallocate()
        }
    }

    package func write(_ bytes: UnsafeRawBufferPointer) throws {
        var rest = bytes[...]
        while !rest.isEmpty {
            let part = UnsafeRawBufferPointer(rebasing: rest.prefix(batchSize - filled))
            UnsafeMutableRawBufferPointer(rebasing: input[filled...]).copyMemory(from: part)
            filled += part.count
            rest = rest.dropFirst(part.count)
            if filled == batchSize { try process(isEnd: false) }
        }
    }

    package func finish() throws { try process(isEnd: true) }

    private var batchSize: Int {
        switch stage {
        case .sealing: Self.chunksInBatch * Cobblestone.chunkSize
        case .opening: Self.capacity
        case .readingHeader, .ended: Cobblestone.headerSize
        }
    }

    private func process(isEnd: Bool) throws {
        let (batch, current) = (UnsafeRawBufferPointer(rebasing: input[..<filled]), stage)
        // A failure must not leave a way to use a nonce again, or to skip a bad chunk.
        (filled, stage) = (0, .ended)
        switch current {
        case .sealing(var schedule):
            try sink(.init(rebasing: output[..<schedule.seal(batch, isEnd: isEnd, into: output)]))
            if !isEnd { stage = .sealing(schedule) }
        case .opening(var schedule):
            try sink(.init(rebasing: output[..<schedule.open(batch, isEnd: isEnd, into: output)]))
            if !isEnd { stage = .opening(schedule) }
        case .readingHeader(let key, let context):
            stage = .opening(try Cobblestone.Schedule(key: key, header: Bytes(batch), context: context))
        case .ended: throw CryptoError.invalidParameter("the stream has ended")
        }
    }
}
