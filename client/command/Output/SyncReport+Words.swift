import Notewrap

extension SyncReport {
    /// What moved, and what did not.
    var outcome: [String] {
        let isWhole = withheld == 0 && waiting.isEmpty && !typedWarnings.contains { $0.concern == .keptChanges }
        return [summary ?? (isWhole ? "Up to date." : "Up to date, but for what waits.")]
            + [leftOut, exclusions].compactMap { $0 }
    }

    var exclusions: String? {
        excluded == 0 ? nil : "\(counted(excluded, "note is", plural: "notes are")) excluded on this device."
    }

    var leftOut: String? {
        ignored == 0 ? nil : "The ignore rules leave \(counted(ignored, "note")) of the vault out of this folder."
    }

    /// Nil if nothing moved.
    var summary: String? {
        let parts = [
            (uploaded, "\(uploaded) sent"), (downloaded, "\(downloaded) received"), (merged, "\(merged) merged"),
            (conflicts.count, counted(conflicts.count, "conflict copy", plural: "conflict copies")),
        ].filter { $0.0 > 0 }
        return parts.isEmpty ? nil : "Synced: " + parts.map(\.1).joined(separator: ", ") + "."
    }
}
