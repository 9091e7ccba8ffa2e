import FoundationEssentials
import NotewrapSystem

/// A directory that only its owner can enter, and that is deleted with this object.
final class TemporaryDirectory: Sendable {
    let url: URL

    init() throws { url = try Self.make(in: FileManager.default.temporaryDirectory, prefix: "notewrap-testing-") }

    deinit { try? FileManager.default.removeItem(at: url) }

    func makeChild() throws -> URL { try Self.make(in: url, prefix: "") }

    private static func make(in parent: URL, prefix: String) throws -> URL {
        let url = parent.appending(path: prefix + UUID().uuidString)
        _ = try Directory.create(path: url.path)
        return url
    }
}
