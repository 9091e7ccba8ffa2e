import FoundationEssentials
import NotewrapMerge
import NotewrapSupport

/// The two sides of a conflict in one text: every edit that merges is merged, and the clashes are left to the user.
///
/// ```swift
/// guard let merge = sides.merged() else { return }
/// let edited = await edit(merge.markedText)
/// if merge.lineOfLeftoverMarker(in: edited) == nil { try await vault.resolveConflict(sides, with: edited) }
/// ```
public struct ConflictMerge: Equatable, Sendable {
    /// Whole lines of the text.
    @nonexhaustive public enum Part: Equatable, Sendable {
        /// What both sides have, or what has been merged.
        case agreed(Data)
        /// What each side has here. One of them may be empty.
        case clash(note: Data, copy: Data)
    }

    private let merge: PartialMerge
    private let copyLabel: String

    init(_ merge: PartialMerge, device: String?) {
        self.merge = merge
        copyLabel = device.map { "copy, from \($0.printable)" } ?? "copy"
    }

    /// For an app that shows each clash as a choice.
    public var parts: [Part] {
        merge.parts.map { part in
            switch part {
            case .agreed(let text): .agreed(Data(text))
            case .clash(let earlier, let later): .clash(note: Data(earlier), copy: Data(later))
            }
        }
    }

    /// It is zero if the sides have changed since the conflict, and now merge.
    public var clashCount: Int { merge.clashCount }

    /// For a text editor. Each clash is between lines of `<<<<<<<`, `=======` and `>>>>>>>`, with the note's side first.
    /// The markers are longer if the note has such lines of its own.
    public var markedText: Data {
        Data(merge.marked(earlierLabel: Bytes("note".utf8), laterLabel: Bytes(copyLabel.utf8)))
    }

    /// The number, from 1, of the first line that still is a marker of ``markedText``. Nil once all are gone.
    public func lineOfLeftoverMarker(in edited: Data) -> Int? { merge.lineOfLeftoverMarker(in: Bytes(edited)) }
}
