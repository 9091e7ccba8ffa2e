import NotewrapSupport
import Synchronization

/// The last few texts that differences gave, so that the next in a chain costs one patch.
package final class RecentTexts: Sendable {
    private static let countLimit: Int = 64
    private static let byteLimit: Int = 16 << 20

    private let texts: Mutex<[(content: Content, bytes: Bytes)]> = Mutex([])

    package init() {}

    subscript(content: Content) -> Bytes? { texts.withLock { $0.last { $0.content == content }?.bytes } }

    /// The bytes must have been checked.
    func add(_ bytes: Bytes, as content: Content) {
        texts.withLock { texts in
            texts.removeAll { $0.content == content }
            texts.append((content, bytes))
            while texts.count > Self.countLimit || texts.reduce(0, { $0 + $1.bytes.count }) > Self.byteLimit {
                texts.removeFirst()
            }
        }
    }
}
