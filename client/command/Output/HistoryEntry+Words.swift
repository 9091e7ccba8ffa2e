import FoundationEssentials
import Notewrap
import NotewrapSupport

extension [HistoryEntry] {
    var lines: [String] {
        Console.table(
            map { entry in
                var what = entry.changes.first?.line ?? ""
                if entry.changes.count > 1 { what += " and \(entry.changes.count - 1) more" }
                if entry.changes.contains(where: { $0.parents > 0 }) { what += " (merged)" }
                return ["\(entry.revision)", entry.time.localTime, entry.deviceName.printable, what]
            })
    }
}

extension JSON {
    init(_ entry: HistoryEntry) {
        self = [
            "revision": .number(entry.revision), "device": .string(entry.deviceID),
            "deviceName": .string(entry.deviceName),
            "time": JSON(entry.time), "changes": .array(entry.changes.map(JSON.init)),
        ]
    }
}

extension JSON {
    /// `diff` for all of them, and `changes` with each note's own.
    init(_ diffs: [NoteDiff]) {
        var whole: Patch = Patch()
        let changes: [JSON] = diffs.map { diff in
            var patch: Patch = Patch()
            patch.add(diff)
            whole.add(diff)
            return JSON(JSON(diff.change).fields ?? [], ["diff": diff.lines == nil ? .null : .string(patch.bytes.text)])
        }
        self = ["changes": .array(changes), "diff": .string(whole.bytes.text)]
    }

    init(_ note: DeletedNote) {
        self.init(
            JSON.path(note.path),
            [
                "revision": note.revision.map { .number($0) } ?? .null, "device": .string(note.deviceID),
                "deviceName": .string(note.deviceName), "time": JSON(note.deleted), "id": .string(note.id.rawValue),
                "size": .number(note.size),
            ])
    }
}
