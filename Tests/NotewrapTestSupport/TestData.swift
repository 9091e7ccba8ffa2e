import Foundation
import Testing

/// Other people's vectors and notes, which are not part of the project. `NOTEWRAP_TEST_DATA` names their folder.
package enum TestData {
    package static let directory = ProcessInfo.processInfo.environment["NOTEWRAP_TEST_DATA"].flatMap {
        $0.isEmpty ? nil : URL(filePath: $0)
    }

    package static func url(_ name: String) throws -> URL {
        try #require(directory, "NOTEWRAP_TEST_DATA is not set").appending(path: name)
    }

    package static func data(_ name: String) throws -> Data { try Data(contentsOf: url(name)) }
}

extension Trait where Self == ConditionTrait {
    /// Skips the test, saying why, unless `condition` holds. Under `.ci/run` it runs regardless, and so fails.
    package static func needs(_ what: String, _ condition: Bool) -> Self {
        let isRequired = ProcessInfo.processInfo.environment["NOTEWRAP_TEST_REQUIRE_ALL"] != nil
        return .enabled(if: condition || isRequired, "needs \(what)")
    }

    package static var needsNamespaces: Self {
        needs("user namespaces", (try? Subprocess.run(["unshare", "-Urm", "true"]))?.status == 0)
    }

    package static var needsTestData: Self { needs("NOTEWRAP_TEST_DATA", TestData.directory != nil) }
}
