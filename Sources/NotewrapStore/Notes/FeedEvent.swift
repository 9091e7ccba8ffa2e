import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// What one commit did to one note, whoever asked for it.
package struct NoteEvent: Equatable, Sendable, BinaryCodable {
    package let id: NoteID
    /// Nil if the note is new.
    package let from: NotePath?
    /// Nil if it is gone.
    package let to: NotePath?
    /// Whether it was there before and after, and more than its path has changed.
    package let isEdited: Bool

    init(id: NoteID, from: NotePath?, to: NotePath?, isEdited: Bool = false) {
        self.id = id
        self.from = from
        self.to = to
        self.isEdited = isEdited
    }

    package init(from reader: inout ByteReader) throws {
        id = try reader.value()
        from = try reader.optional()
        to = try reader.optional()
        isEdited = try reader.flag()
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(id)
        writer.optional(from)
        writer.optional(to)
        writer.flag(isEdited)
    }
}

/// Something that a commit did, and that the user should hear of.
package enum Notice: Equatable, Sendable, BinaryCodable {
    private enum Tag: UInt8 { case conflict, merge, member, warning }

    case conflict(copy: NotePath)
    case merge
    case member(MemberChange)
    case warning(String)

    package init(from reader: inout ByteReader) throws {
        switch try reader.tag("kind of notice") as Tag {
        case .conflict: self = .conflict(copy: try reader.value())
        case .merge: self = .merge
        case .warning: self = .warning(try reader.bytes().text)
        case .member:
            self = .member(
                MemberChange(
                    member: try Self.readMember(&reader), wasAdded: try reader.flag(),
                    by: try reader.flag() ? Self.readMember(&reader) : nil))
        }
    }

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .conflict(let copy):
            writer.byte(Tag.conflict.rawValue)
            writer.value(copy)
        case .merge: writer.byte(Tag.merge.rawValue)
        case .warning(let text):
            writer.byte(Tag.warning.rawValue)
            writer.text(text)
        case .member(let change):
            writer.byte(Tag.member.rawValue)
            Self.write(change.member, to: &writer)
            writer.flag(change.wasAdded)
            writer.flag(change.by != nil)
            if let signer = change.by { Self.write(signer, to: &writer) }
        }
    }

    private static func write(_ member: MemberInfo, to writer: inout ByteWriter) {
        for text in [member.kind.rawValue, member.id, member.label, member.addedBy] { writer.text(text) }
        writer.varint(member.added.timeIntervalSinceReferenceDate.bitPattern)
        writer.flag(member.isReadOnly)
    }

    private static func readMember(_ reader: inout ByteReader) throws -> MemberInfo {
        guard let kind = MemberKind(rawValue: try reader.bytes().text) else {
            throw FormatError("a member has no kind")
        }
        var member = MemberInfo(
            id: try reader.bytes().text, kind: kind, label: try reader.bytes().text, addedBy: try reader.bytes().text,
            added: Date(timeIntervalSinceReferenceDate: Double(bitPattern: try reader.varint())))
        member.isReadOnly = try reader.flag()
        return member
    }
}

/// One commit's part of the feed.
package struct FeedBatch {
    /// Tells it from another of its number, as there can be after a power cut, or once the state was restored.
    var tag: RandomID = .zero
    /// Whether a sync's report must tell of it. It need not if the call that made it has told its caller.
    var isOwed: Bool
    package var notices: [Notice] = []
    /// The notes that other devices had changed.
    package var arrivals: [NoteEvent] = []
    /// The other notes that changed.
    package var others: [NoteEvent] = []

    /// Whether a report would have anything of it.
    var hasNews: Bool { !notices.isEmpty || !arrivals.isEmpty }

    var encoded: Bytes {
        ByteWriter.build { writer in
            writer.value(tag)
            writer.flag(isOwed)
            writer.list(notices)
            writer.list(arrivals)
            writer.list(others)
        }
    }
}

extension FeedBatch {
    /// - Parameter newsOnly: Leaves `others` empty.
    init(decoding bytes: Bytes, newsOnly: Bool) throws {
        var reader = ByteReader(bytes)
        self.init(
            tag: try reader.value(), isOwed: try reader.flag(), notices: try reader.list(), arrivals: try reader.list())
        if !newsOnly { others = try reader.list() }
    }
}

extension SyncReport {
    /// Adds what the batches say. Each note is counted once, and each path named once.
    func adding(_ batches: [FeedBatch]) -> SyncReport {
        var report = self
        let count = batches.reduce(0) { $0 + $1.arrivals.count }
        var notes: Set<NoteID> = Set(minimumCapacity: count)
        var paths: Set<NotePath> = Set(minimumCapacity: count)
        var copies: Set<NotePath> = []
        for batch in batches {
            for event in batch.arrivals {
                notes.insert(event.id)
                if let path = event.from, paths.insert(path).inserted { report.changedPaths.append(path) }
                if let path = event.to, paths.insert(path).inserted { report.changedPaths.append(path) }
            }
            for notice in batch.notices {
                switch notice {
                case .conflict(let copy): if copies.insert(copy).inserted { report.conflicts.append(copy) }
                case .merge: report.merged += 1
                case .member(let change): report.memberChanges.append(change)
                case .warning(let text): report.warn(text, about: .news)
                }
            }
        }
        report.downloaded += notes.count
        return report
    }
}
