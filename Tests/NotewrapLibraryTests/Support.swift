import Foundation
import Notewrap

extension Vault {
    @discardableResult
    func put(_ text: String, at path: NotePath, basedOn: NoteRevision? = nil) async throws -> NoteRevision {
        try await write(Data(text.utf8), to: path, basedOn: basedOn).revision
    }

    /// The text of every note, by its path.
    func texts() async throws -> [String: String] {
        var texts: [String: String] = [:]
        for info in try await list() {
            texts["\(info.path)"] = String(decoding: try await note(at: info.path).content, as: UTF8.self)
        }
        return texts
    }
}

/// The code of the `VaultError` that `body` throws, or nil if it succeeds.
func failureCode<Value>(of body: () async throws -> Value) async throws -> VaultError.Code? {
    do {
        _ = try await body()
        return nil
    } catch let error as VaultError {
        return error.code
    }
}
