import Notewrap
import NotewrapFolder
import NotewrapSupport

extension FolderSurvey {
    private static let namedLimit: Int = 12

    /// What guided set-up says of the folder. Nothing, if it is empty.
    var lines: [String] {
        guard files > 0 || !omissions.isEmpty else { return [] }
        let amount: String = "It has \(isComplete ? "" : "over ")\(counted(files, "file")) to sync, of \(bytes.asSize)."
        guard !omissions.isEmpty else { return [amount + (isComplete ? " Nothing is left out." : "")] }
        var rows: [[String]] = omissions.prefix(Self.namedLimit).map { ["  \($0.path)", $0.reason.words] }
        if omissions.count > Self.namedLimit { rows.append(["  and \(omissions.count - Self.namedLimit) more"]) }
        let hasRules: Bool = omissions.contains { $0.reason == .ignored }
        return [amount + " These are left out, and stay on this device:"] + Console.table(rows)
            + (hasRules ? ["To sync one that is ignored, put ! and its name on a line of .notewrapignore there."] : [])
    }
}

extension FolderSurvey.Reason {
    fileprivate var words: String {
        switch self {
        case .ignored: "ignored"
        case .notPlain: "a symlink, or not a plain file"
        case .otherVault: "another vault's folder"
        case .databaseJournal: "a database's journal"
        case .unusable: "unreadable, or too large"
        }
    }
}
