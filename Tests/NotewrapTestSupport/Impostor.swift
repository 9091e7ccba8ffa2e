import Foundation
import Testing

/// A running `Tests/Support/impostor.py`.
package struct Impostor {
    private let process: Subprocess

    package init(_ arguments: String...) throws {
        let script = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "../Support/impostor.py").path
        let process = try Subprocess(["python3", script] + arguments)
        try eventually("the impostor listens") { process.output.hasSuffix("\n") }
        self.process = process
    }

    package var port: String { process.output.trimmingCharacters(in: .newlines) }
    package var url: String { "http://127.0.0.1:" + port }
}
