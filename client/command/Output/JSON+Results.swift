import FoundationEssentials
import Notewrap
import NotewrapSupport

extension JSON {
    init(_ text: String?) { self = text.map(JSON.string) ?? .null }

    init(_ date: Date?) { self.init(date?.timestamp) }

    init(_ texts: [String]) { self = .array(texts.map(JSON.string)) }

    /// A path as text; and, if it is not UTF-8, also exactly, as `<name>Hex`.
    static func path(_ path: NotePath?, as name: String = "path") -> [Field] {
        guard let bytes = path?.bytes else { return [Field(name, .null)] }
        return [Field(name, .string(bytes.text))]
            + (Bytes(bytes.text.utf8) == bytes ? [] : [Field(name + "Hex", .string(bytes.hex))])
    }

    init(_ fields: [Field], _ more: JSON) { self = .object(fields + (more.fields ?? [])) }

    init(_ report: SyncReport) {
        self = [
            "uploaded": .number(report.uploaded), "downloaded": .number(report.downloaded),
            "merged": .number(report.merged),
            "conflicts": .number(report.conflicts.count), "warnings": JSON(report.warnings),
            "failures": JSON(report.failures), "ignored": .number(report.ignored), "withheld": .number(report.withheld),
            "excluded": .number(report.excluded),
            "waiting": .array(report.waiting.map { .object(JSON.path($0)) }),
            "memberChanges": .array(
                report.memberChanges.map {
                    JSON(JSON($0.member).fields ?? [], ["change": $0.wasAdded ? "added" : "removed"])
                }),
        ]
    }

    init(_ failure: SyncFailure) {
        self = [
            "code": .string(failure.error.code.rawValue), "message": .string(failure.error.message),
            "time": JSON(failure.time), "since": JSON(failure.since),
        ]
    }

    init(_ member: MemberInfo) {
        self = [
            "id": .string(member.id), "kind": .string(member.kind.rawValue),
            member.kind == .device ? "name" : "label": .string(member.label),
            "addedBy": .string(member.addedBy), "added": JSON(member.added),
        ]
    }

    init(_ change: NoteChange) {
        self.init(
            JSON.path(change.path) + JSON.path(change.previousPath, as: "previousPath"),
            ["kind": .string(change.kind.rawValue), "parents": .number(change.parents)])
    }
}

extension NoteChange {
    var line: String { "\(kind.rawValue) " + (previousPath.map { "\($0) -> " } ?? "") + path.description }
}
