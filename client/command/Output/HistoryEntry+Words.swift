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
