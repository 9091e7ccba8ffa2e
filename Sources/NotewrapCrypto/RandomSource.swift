import CLinux
import Glibc
import NotewrapSupport

/// Where keys, salts and IDs come from. A simulation passes a seeded one.
package protocol RandomSource: Sendable {
    func fill(_ buffer: UnsafeMutableRawBufferPointer)
}

extension RandomSource {
    package func bytes(_ count: Int) -> Bytes {
        var bytes = Bytes(repeating: 0, count: count)
        bytes.withUnsafeMutableBytes { fill($0) }
        return bytes
    }

    package func value<Value: FixedBytes>() -> Value { Value { fill($0) } }
}

/// The kernel's generator.
package struct SystemRandom: RandomSource {
    package init() {}

    package func fill(_ buffer: UnsafeMutableRawBufferPointer) {
        guard let start = buffer.baseAddress else { return }
        var filled = 0
        while filled < buffer.count {
            let count = getrandom(start + filled, buffer.count - filled, 0)
            // Going on without randomness would make guessable keys.
            precondition(count >= 0 || errno == EINTR, "the kernel offers no getrandom")
            filled += max(count, 0)
        }
    }
}
