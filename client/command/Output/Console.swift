import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// Results go to standard output, as text or as one JSON value. All else goes to standard error.
struct Console: Sendable {
    /// The most lines of one kind that a command prints. `--json` has them all.
    static let lineLimit: Int = 50

    let wantsJSON: Bool
    /// Nil without a terminal.
    let progressBar: ProgressBar? = ProgressBar()
    /// The vault that a suggested command must name, or it would act on another.
    var vault: String?
    /// Starts each line on standard error, where several vaults share it.
    var label: String?
    var showsTime: Bool = false

    /// Completes a question about a key store, since each vault has its own.
    var forVault: String { vault.map { " for the vault '\($0)'" } ?? "" }

    /// The same, with the local time at the start of each line on standard error.
    var timed: Console {
        var timed: Console = self
        timed.showsTime = true
        return timed
    }

    func result(_ json: @autoclosure () -> JSON, _ lines: @autoclosure () -> [String]) throws {
        try print(json(), lines().map(namingVault(in:)))
    }

    /// As `result`, for the user's own text. It may be long, and its reader may stop reading, as `head` does.
    func listing(_ json: @autoclosure () -> JSON, _ lines: @autoclosure () -> [String]) throws {
        try unless(EPIPE) { try print(json(), lines()) }
    }

    private func print(_ json: @autoclosure () -> JSON, _ lines: @autoclosure () -> [String]) throws {
        let text = wantsJSON ? json().text : lines().joined(separator: "\n")
        progressBar?.clear()
        if !text.isEmpty { try printLine(text) }
    }

    func tell(_ message: String) {
        progressBar?.clear()
        printError((showsTime ? Date().localTime + " " : "") + (label.map { $0 + ": " } ?? "") + message)
    }

    func warn(_ message: String) { tell("warning", .yellow, namingVault(in: message)) }

    /// Tells of commands that the user may want next.
    func suggest(_ message: String) { tell(namingVault(in: message)) }

    /// Puts `--vault` into the commands that a text suggests, unless it is there.
    func namingVault(in text: String) -> String {
        guard let vault else { return text }
        let words: [Substring] = text.split(separator: " ", omittingEmptySubsequences: false)
        return zip(words, words.dropFirst() + [""]).map { word, next in
            word == "notewrap" && Self.isCommand(next) ? "notewrap --vault \(vault)" : String(word)
        }.joined(separator: " ")
    }

    /// A note's name may have the program's in it too.
    private static func isCommand(_ word: Substring) -> Bool {
        let name: Substring = word.prefix { $0.isLetter || $0 == "-" }
        return Commands.program.commands.contains { $0.name.split(separator: " ").first == name }
    }

    func namingVault(in failure: Failure) -> Failure {
        var named: Failure = failure
        named.message = namingVault(in: failure.message)
        named.advice = failure.advice.map { namingVault(in: $0) }
        return named
    }

    private func tell(_ label: String, _ colour: Colour, _ message: String) {
        tell(colour.paint(label + ":", for: .standardError) + " " + message)
    }

    /// Prints all that a report has for the user, apart from its counts.
    func tell(_ report: SyncReport) {
        let members = report.memberChanges.map(\.description)
        let conflicts = report.conflicts.map { "Both sides changed a note. This side's version is in \($0)" }
        let acceptance: String = namingVault(in: " To accept the rules: notewrap sync --allow-unignored")
        let warnings = report.typedWarnings.map {
            $0.text + ($0.concern == .withheld ? acceptance : "")
        }
        let kinds: [(String, Colour, [String])] = [
            ("notice", .cyan, members), ("conflict", .yellow, conflicts), ("warning", .yellow, warnings),
            ("error", .red, report.failures),
        ]
        progressBar?.clear()
        for (label, colour, lines) in kinds {
            let shown = label == "notice" ? lines.count : Self.lineLimit
            for line in lines.prefix(shown) { tell(label, colour, line) }
            if lines.count > shown { tell(label, colour, "and \(lines.count - shown) more.") }
        }
    }

    /// The same after a local change, which fails if the folder could not be brought up to date.
    func tell(changed report: SyncReport) throws {
        tell(report)
        guard report.isFolderBehind else { return }
        throw Failure(
            code: "incomplete", status: 1,
            message: "The change is made, but the folder does not show every note. Put that right, then: notewrap sync")
    }

    /// Prints a sync's outcome. Files that could not be synced make it a failure, although the rest did sync.
    func result(ofSync report: SyncReport, fields: [JSON.Field] = []) throws {
        try tell(synced: report, fields: fields)
        try result(JSON(fields, JSON(report)), report.outcome)
    }

    /// The same, but for the result itself.
    func tell(synced report: SyncReport, fields: [JSON.Field] = []) throws {
        tell(report)
        guard report.failures.isEmpty else {
            var failure = Failure(
                code: "incomplete", status: 1,
                message: "What is named above did not sync. The rest did.")
            failure.fields = JSON(fields, JSON(report)).fields ?? []
            throw failure
        }
    }

    /// Prints the report of an operation that only read, and gives its result.
    func read<Value>(_ outcome: Reported<Value>) -> Value {
        tell(outcome.report)
        return outcome.value
    }

    /// Prints the report of a local change, and gives its result.
    func changed<Value>(_ outcome: Reported<Value>) throws -> Value {
        try tell(changed: outcome.report)
        return outcome.value
    }

    /// Prints the failure, and returns its exit status.
    @discardableResult
    func report(_ unnamed: Failure, isFinal: Bool = true) -> Int32 {
        let failure: Failure = namingVault(in: unnamed)
        if let report = failure.report { tell(report) }
        tell("error", .red, ([failure.message] + failure.advice).joined(separator: "\n       "))
        if wantsJSON, isFinal, !failure.hasPrintedJSON { try? printLine(failure.json.text) }
        return failure.status
    }

    /// Lines whose columns are aligned.
    static func table(_ rows: [[String]]) -> [String] {
        let widths = (0..<(rows.map(\.count).max() ?? 0)).map { column in
            rows.map { $0.dropFirst(column).first?.count ?? 0 }.max() ?? 0
        }
        return rows.map { row in
            zip(row.dropLast(), widths).map { $0 + String(repeating: " ", count: $1 - $0.count + 2) }.joined()
                + (row.last ?? "")
        }
    }
}

extension Bytes {
    /// A line of a note, which another device may have written and so must not drive this terminal.
    var printableWithTabs: String {
        split(separator: 0x09, omittingEmptySubsequences: false).map { Bytes($0).printable }.joined(separator: "\t")
    }
}

func counted(_ count: Int, _ noun: String, plural: String? = nil) -> String {
    "\(count) \(count == 1 ? noun : plural ?? noun + "s")"
}
