import Glibc
import NotewrapSupport

/// The two never share a blob. Every device keeps all live text, and only the attachments that it wants.
package enum ContentKind: CaseIterable, Sendable {
    /// What can be merged: UTF-8 with no NUL; or UTF-16 with its mark, which ignore rules may be in.
    case text
    case attachment

    package static let textLimit: Int = 4 << 20

    package init(of bytes: Bytes) {
        let isText: Bool =
            bytes.count <= Self.textLimit
            && (bytes.starts(with: [0xff, 0xfe]) || bytes.starts(with: [0xfe, 0xff])
                || (memchr(bytes, 0, bytes.count) == nil && (try? UTF8Span(validating: bytes.span).count) != nil))
        self = isText ? .text : .attachment
    }

    package func container(_ blob: BlobReference) -> Container { self == .text ? .blob(blob) : .attachment(blob) }
}
