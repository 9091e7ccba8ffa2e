import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `folder exclude` and `folder include`.
struct ExclusionCommands: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    /// Refuses bytes that would turn into another pattern as text.
    static func patterns(_ words: [Bytes]) throws -> [String] {
        try words.map { word in
            guard let pattern = String(validating: word, as: UTF8.self) else {
                throw UsageError("The pattern '\(word.printable)' is not UTF-8. Write ? for each byte that is not.")
            }
            return pattern
        }
    }

    func exclude() async throws {
        let patterns = try Self.patterns(arguments.operands)
        let vault = try await opener.open()
        guard !patterns.isEmpty else {
            let list = try await vault.folderExclusions
            if list.isEmpty, !console.wantsJSON { console.tell("Nothing is excluded on this device.") }
            return try console.listing(["patterns": JSON(list)], list.map(\.printable))
        }
        let isDry = arguments.has(Options.dryRun)
        let report = try await isDry ? vault.previewExclusion(patterns) : vault.excludeFromFolder(patterns)
        let json = JSON(
            JSON(report.sync).fields ?? [],
            [
                "patterns": JSON(try await vault.folderExclusions),
                "removed": .array(report.removed.map { .object(JSON.path($0)) }),
                "kept": .array(report.kept.map { JSON(JSON.path($0.path), ["reason": .string($0.reason.rawValue)]) }),
            ])
        console.tell(report.sync)
        if let obstacle = report.obstacle { console.warn(obstacle.message) }
        let kept = report.kept.map { "\($0.path) stays: \(Self.words(for: $0.reason))." }
        guard !isDry else {
            return try console.listing(
                json, report.removed.map { "remove: \($0)" } + kept + ["Dry run: nothing was changed."])
        }
        for line in kept.prefix(Console.lineLimit) { console.warn(line) }
        if kept.count > Console.lineLimit { console.warn("and \(kept.count - Console.lineLimit) more.") }
        if var failure = Self.failure(of: report) {
            failure.fields = json.fields ?? []
            throw failure
        }
        let hasFolder = try await vault.folder != nil
        try console.result(
            json,
            hasFolder
                ? [Self.summary(of: report)] + (report.sync.exclusions.map { [$0] } ?? [])
                : ["The patterns are stored. They apply once there is a folder: notewrap folder set DIR"])
    }

    func include() async throws {
        let patterns = try Self.patterns(arguments.operands)
        let vault = try await opener.open()
        let report = try await vault.includeInFolder(patterns)
        let list = try await vault.folderExclusions
        if !console.wantsJSON {
            console.tell(
                list.isEmpty
                    ? "Nothing is excluded on this device now."
                    : "The patterns are now: " + list.map(\.printable).joined(separator: " "))
        }
        guard try await vault.folder != nil else { return try console.result(JSON(Self.field(list), JSON(report)), []) }
        try console.result(ofSync: report, fields: Self.field(list))
    }

    private static func field(_ patterns: [String]) -> [JSON.Field] { [JSON.Field("patterns", JSON(patterns))] }

    private static func summary(of report: ExclusionReport) -> String {
        "Removed \(counted(report.removed.count, "file")) from the folder."
    }

    private static func failure(of report: ExclusionReport) -> Failure? {
        guard !report.kept.isEmpty else {
            guard !report.sync.failures.isEmpty else { return nil }
            let message = "\(summary(of: report)) \(counted(report.sync.failures.count, "file")) did not sync."
            return Failure(code: "incomplete", status: 1, message: message)
        }
        let message =
            "\(summary(of: report)) \(counted(report.kept.count, "file stays", plural: "files stay")). "
            + "The patterns are stored: run this again to remove what has become safe."
        let isLacking = report.kept.contains { $0.reason == .relayLacks }
        guard let code = isLacking ? .relayDamaged : report.obstacle?.code else {
            return Failure(code: "incomplete", status: 1, message: message)
        }
        return Failure(VaultError(code, message))
    }

    private static func words(for reason: ExclusionReport.Reason) -> String {
        switch reason {
        case .unsent: "it has changes that are not sent"
        case .inUse: "another program is using it"
        case .changed: "it has changed since the sync"
        case .relayLacks: "the relay lacks some of it"
        case .offline: "the relay could not be asked for it"
        default: "it could not be removed"
        }
    }
}
