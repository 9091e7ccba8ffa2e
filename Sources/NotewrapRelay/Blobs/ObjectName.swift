import NotewrapCrypto
import NotewrapSupport

/// Names one upload of one blob in a `BlobStore`, and is never used again. So deleting an object cannot take the bytes
/// of a later upload of the same blob.
///
/// It is 11 random bytes and then the time of the upload, which a copy of the store would not keep by itself.
package struct ObjectName: FixedBytes {
    private static let timeSize: Int = 5

    package let storage: Bytes16

    package init(storage: Bytes16) { self.storage = storage }

    /// Takes `path` and nothing else.
    package init?(path: String) {
        guard let bytes = Bytes(hex: String(path.dropFirst(3))) else { return nil }
        self.init(bytes: bytes)
        guard self.path == path else { return nil }
    }

    /// New names in one folder, so that a disk flushes only that.
    package static func fresh(_ count: Int, at seconds: Int, random: any RandomSource) -> [ObjectName] {
        let folder: UInt8 = random.bytes(1)[0]
        return (0..<count).map { _ in
            ObjectName { buffer in
                random.fill(buffer)
                buffer[0] = folder
                for place in 0..<timeSize {
                    buffer[byteCount - 1 - place] = UInt8(truncatingIfNeeded: seconds >> (8 * place))
                }
            }
        }
    }

    /// Seconds since 1970.
    package var created: Int { bytes.suffix(Self.timeSize).reduce(0) { $0 << 8 | Int($1) } }

    package var folder: String { String(description.prefix(2)) }

    package var path: String { folder + "/" + description }
}
