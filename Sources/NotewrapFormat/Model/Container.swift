import NotewrapSupport

/// Something that holds contents end to end.
package enum Container: Hashable, Sendable, BinaryCodable {
    case blob(BlobReference)
    /// The data inside the body of the change with this sequence number.
    case entry(Int)
    /// A blob that is fetched only by a device that wants what is in it.
    case attachment(BlobReference)
    /// The one text that results from it.
    indirect case difference(Difference)
    /// Its writer did not have the content. A device that has may give it a place.
    case nowhere

    private enum Tag: UInt8 {
        case blob, entry, attachment, difference, nowhere
    }

    /// The blob, if it has the contents just as they are.
    package var blob: BlobReference? {
        switch self {
        case .blob(let blob), .attachment(let blob): blob
        case .entry, .difference, .nowhere: nil
        }
    }

    /// What has the bytes that are stored for it.
    package var holder: Container { if case .difference(let difference) = self { difference.container } else { self } }

    package var isEntry: Bool { if case .entry = self { true } else { false } }

    package var isAttachment: Bool {
        switch self {
        case .attachment, .nowhere: true
        case .blob, .entry, .difference: false
        }
    }

    /// Whether format 1 has it.
    var isPlain: Bool {
        switch self {
        case .blob, .entry: true
        case .attachment, .difference, .nowhere: false
        }
    }

    package init(from reader: inout ByteReader) throws { try self.init(from: &reader, isPlain: false) }

    init(from reader: inout ByteReader, isPlain: Bool) throws {
        switch try reader.tag("kind of container") as Tag {
        case .blob: self = .blob(try reader.value())
        case .entry: self = .entry(try reader.number())
        case _ where isPlain: throw FormatError("a difference is neither in a blob of text nor in its entry")
        case .attachment: self = .attachment(try reader.value())
        case .difference: self = .difference(try reader.value())
        case .nowhere: self = .nowhere
        }
    }

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .blob(let reference):
            writer.byte(Tag.blob.rawValue)
            writer.value(reference)
        case .entry(let sequence):
            writer.byte(Tag.entry.rawValue)
            writer.number(sequence)
        case .attachment(let reference):
            writer.byte(Tag.attachment.rawValue)
            writer.value(reference)
        case .difference(let difference):
            writer.byte(Tag.difference.rawValue)
            writer.value(difference)
        case .nowhere: writer.byte(Tag.nowhere.rawValue)
        }
    }
}
