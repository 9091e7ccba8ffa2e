import Foundation
import NotewrapFuzzing
import NotewrapTestSupport
import Testing

/// Replays the inputs in `Findings/<family>/`, each of which once broke a parser.
@Suite struct FindingTests {
    static let folder = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "Findings")

    @Test func findingsStayMended() throws {
        let paths = try FileManager.default.subpathsOfDirectory(atPath: Self.folder.path).filter { $0.contains("/") }
        let scratch = try Scratch()
        #expect(!paths.isEmpty)
        for path in paths.sorted() {
            let family = try #require(Harness.Family(rawValue: String(path.prefix { $0 != "/" })), "\(path)")
            let input = Array(try Data(contentsOf: Self.folder.appending(path: path)))
            #expect(throws: Never.self, "\(path)") { try Harness(family, directory: scratch.path).run(input) }
        }
    }
}
