import Foundation
import NotewrapProtocol
import NotewrapRelay
import Testing

/// schemathesis checks the routes that the description has. It cannot tell that one is missing.
@Test func openAPIDescribesEveryRouteAndItsLimit() throws {
    let tests = URL(filePath: #filePath).deletingLastPathComponent()
    let text = try String(contentsOf: tests.appending(path: "../../docs/openapi.yaml"), encoding: .utf8)
    let sections = text.components(separatedBy: "\n  /").dropFirst().map { "/" + $0 }
    #expect(sections.count == Route.allCases.count)
    for route in Route.allCases {
        let section = try #require(sections.first { $0.hasPrefix("\(route.rawValue):\n") }, "\(route)")
        #expect(section.contains("\n    \(route.method.lowercased()):\n"))
        #expect(section.contains("security: [{token: []}]") == route.needsToken)
        #expect(route == .health || section.contains("maxLength: \(route.bodyLimit)}"))
    }
}
