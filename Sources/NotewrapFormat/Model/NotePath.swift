import Glibc
import NotewrapSupport

/// Where a note is in the vault, such as `lists/groceries.md`.
///
/// A path is bytes, as on Linux: it need not be UTF-8, and the two spellings of `é` are different paths.
public struct NotePath: Hashable, Comparable, Sendable, ExpressibleByStringInterpolation, CustomStringConvertible {
    /// Names joined by `/`.
    public let bytes: [UInt8]

    /// Takes the bytes as they are. A vault refuses a path that could not be a file's in its folder.
    public init(bytes: [UInt8]) { self.bytes = bytes }
    /// Takes the text's UTF-8, without normalising it.
    public init(_ text: String) { bytes = Array(text.utf8) }
    public init(stringLiteral text: String) { self.init(text) }
    public init(stringInterpolation: StringInterpolation) { bytes = stringInterpolation.bytes }

    /// Puts a path into `"\(folder)/a.md"` as it is, and not as its escaped ``description``.
    public struct StringInterpolation: StringInterpolationProtocol {
        fileprivate var bytes: [UInt8] = []

        public init(literalCapacity: Int, interpolationCount: Int) {}
        public mutating func appendLiteral(_ text: String) { bytes += text.utf8 }
        /// Appends the path's exact bytes.
        public mutating func appendInterpolation(_ path: NotePath) { bytes += path.bytes }
        @available(*, unavailable, message: "Unwrap the path first.")
        public mutating func appendInterpolation(_ path: NotePath?) {}
        /// Appends the value as a string would.
        public mutating func appendInterpolation(_ value: some Any) { bytes += "\(value)".utf8 }
    }

    /// The path as text, unescaped. Nil if it is not UTF-8.
    public var string: String? { String(validating: bytes, as: UTF8.self) }

    /// The path with control characters and stray bytes escaped, safe to print.
    public var description: String { bytes.printable }

    public static func < (left: NotePath, right: NotePath) -> Bool {
        let order = memcmp(left.bytes, right.bytes, min(left.bytes.count, right.bytes.count))
        return order == 0 ? left.bytes.count < right.bytes.count : order < 0
    }

    public func hash(into hasher: inout Hasher) { bytes.withUnsafeBytes { hasher.combine(bytes: $0) } }
}

extension NotePath: BinaryCodable {
    package static let sizeLimit: Int = 4096
    package static let nameLimit: Int = 255
    package static let depthLimit: Int = 128
    /// The folder's marker file. Temporary files add a dash and more.
    package static let markerName: Bytes = Bytes(".notewrap".utf8)
    package static let temporaryPrefix: Bytes = Bytes(".notewrap-tmp-".utf8)
    package static let root: NotePath = NotePath(bytes: [])

    package var name: Bytes { bytes.lastIndex(of: 0x2f).map { Bytes(bytes[($0 + 1)...]) } ?? bytes }

    /// The folder that it is in. Nil at the top level.
    public var parent: NotePath? { bytes.lastIndex(of: 0x2f).map { NotePath(bytes: Bytes(bytes[..<$0])) } }

    /// The folders above it, nearest first, without the top.
    package var ancestors: some Sequence<NotePath> { sequence(first: self, next: \.parent).dropFirst() }

    package func isAtOrInside(_ folder: NotePath) -> Bool { self == folder || isInside(folder) }

    package func appending(_ name: Bytes) -> NotePath {
        guard !bytes.isEmpty else { return NotePath(bytes: name) }
        var joined = Bytes()
        joined.reserveCapacity(bytes.count + 1 + name.count)
        joined += bytes
        joined.append(0x2f)
        joined += name
        return NotePath(bytes: joined)
    }

    package func isInside(_ folder: NotePath) -> Bool {
        bytes.count > folder.bytes.count && bytes[folder.bytes.count] == 0x2f && bytes.starts(with: folder.bytes)
    }

    /// The same place under another folder. The path must be `old` or inside it.
    package func moved(from old: NotePath, to new: NotePath) -> NotePath {
        NotePath(bytes: new.bytes + bytes.dropFirst(old.bytes.count))
    }

    /// Why no note may have this path, if so.
    package var problem: String? {
        guard bytes.count <= Self.sizeLimit else { return "it is longer than \(Self.sizeLimit) bytes" }
        guard !bytes.contains(0) else { return "it has a NUL byte" }
        // Nearly every path is short, and has no name that is empty or starts with a dot.
        let isPlain = bytes.withUnsafeBufferPointer { bytes in
            bytes.count <= Self.nameLimit && bytes.last ?? 0x2f != 0x2f
                && !bytes.indices.contains {
                    (bytes[$0] == 0x2e || bytes[$0] == 0x2f) && ($0 == 0 || bytes[$0 - 1] == 0x2f)
                }
        }
        guard !isPlain else { return nil }
        let names = bytes.split(separator: 0x2f, omittingEmptySubsequences: false)
        guard names.count <= Self.depthLimit else { return "it is more than \(Self.depthLimit) folders deep" }
        for name in names {
            guard name.count <= Self.nameLimit else { return "a name in it is longer than \(Self.nameLimit) bytes" }
            guard name.first ?? 0x2e == 0x2e else { continue }
            if name.count <= 2, name.allSatisfy({ $0 == 0x2e }) {
                return "it must be relative, with no empty name, '.' or '..'"
            }
            if name.elementsEqual(Self.markerName) || name.starts(with: Self.temporaryPrefix) {
                return "Notewrap keeps that name for its own files"
            }
        }
        return nil
    }

    @usableFromInline package init(from reader: inout ByteReader) throws {
        bytes = try reader.bytes(max: Self.sizeLimit)
    }

    @usableFromInline package func write(to writer: inout ByteWriter) { writer.bytes(bytes) }
}
