import FoundationEssentials
import Notewrap
import NotewrapSupport

/// How a conflict was settled.
enum Settlement {
    /// `note` or `copy`.
    case kept(String)
    case renamed(NotePath)
    case edited(NotePath)

    var sentence: String {
        switch self {
        case .kept(let side): "Kept the \(side)'s text. The other stays in history."
        case .renamed(let path): "Kept both. The copy is now \(path)"
        case .edited(let path): "Saved \(path), and removed the copy. Both earlier texts stay in history."
        }
    }
}

extension Patch {
    /// - Parameter lines: Nil if the two cannot be compared.
    mutating func add(_ conflict: Conflict, lines: [Data]?) {
        let remark: String =
            conflict.note == nil
            ? " The note is gone."
            : lines == nil ? " The two are not both text." : lines == [] ? " The two are the same." : ""
        add(
            heading: "\(conflict.note ?? conflict.copy): the copy was written on \(conflict.deviceName.printable), "
                + "\(conflict.date.localTime).\(remark)")
        add(lines?.map { Bytes($0) } ?? [], of: conflict)
    }

    mutating func add(_ hunks: [Bytes], of conflict: Conflict) {
        add(hunks, from: conflict.note?.description ?? "/dev/null", to: conflict.copy.description)
    }
}
