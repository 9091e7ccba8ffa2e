import Notewrap
import NotewrapSupport

extension Simulation {
    /// A version of an attachment that no folder has is gone if the relay loses it. Its user deletes the note, as the error
    /// advises. False if there is none.
    ///
    /// Its words must still be in a later version, unless users keep notes out of their folders.
    func giveUpLostAttachments() throws -> Bool {
        let held = Set(devices.flatMap(\.folder.files.values).map { Content(of: Bytes($0.utf8)) })
        var hasDeleted = false
        try devices[0].local { store in
            let notes = try store.index.all().filter {
                try !held.contains($0.version.content)
                    && store.contents.pieces(of: $0.version.content, as: .text) == nil
            }
            try store.notebook.delete(notes.sorted(byPath: \.version.path))
            if themes.contains(.excluding) || themes.contains(.ignoring) {
                for note in notes { author.release(author.attachments[note.version.content] ?? "") }
            }
            hasDeleted = !notes.isEmpty
        }
        if hasDeleted { count("folder", Episode.lostWithRelay.rawValue) }
        return hasDeleted
    }
}
