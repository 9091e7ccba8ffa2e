import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `search`.
struct SearchCommand: Sendable {
    static let deleted: Option = Option("deleted", summary: "Search the deleted notes instead.")

    private static let hitLimit: Int = 100_000

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let text = arguments.operands[0]
        guard !text.isEmpty, !text.contains(.lineFeed) else { throw UsageError("Give one line of text to search for.") }
        let pattern = SearchPattern(text, ignoresCase: !arguments.has(Options.matchCase))
        let (vault, paths) = try await opener.openWithPaths()
        let folder = try paths.optionalPath(1)
        let search = MirroredSearch(vault)
        let isInTrash = arguments.has(Self.deleted)
        let found =
            try await isInTrash
            ? search.searchDeleted(for: pattern, under: folder, limit: Self.hitLimit + 1)
            : search.search(for: pattern, under: folder, limit: Self.hitLimit + 1)
        var report = found.report
        for path in found.value.tooLarge {
            report.warn("\(path) is over \(BulkReader.searchSizeLimit >> 20) MiB, and was not searched.")
        }
        if case let count = found.value.unfetched.count, count > 0 {
            report.warn("Not searched: \(counted(count, "large file")) that this device does not have.")
        }
        if found.value.hits.count > Self.hitLimit {
            report.warn("Only \(Self.hitLimit) of the lines are shown. Search for more text, or in one folder.")
        }
        console.tell(report)
        let hits = found.value.hits.prefix(Self.hitLimit)
        if hits.isEmpty, !console.wantsJSON {
            console.tell(
                isInTrash
                    ? "No deleted note has that text."
                    : "No note has that text. To search the deleted ones, add --deleted.")
        }
        try console.listing(
            .array(
                hits.map {
                    JSON(JSON.path($0.path), ["line": .number($0.match.line), "text": .string($0.match.text.text)])
                }),
            hits.map {
                Colour.cyan.paint("\($0.path):\($0.match.line):", for: .standardOutput)
                    + $0.match.text.printableWithTabs
            })
        if isInTrash, !hits.isEmpty, !console.wantsJSON { console.suggest("To bring one back: notewrap restore NOTE") }
    }
}
