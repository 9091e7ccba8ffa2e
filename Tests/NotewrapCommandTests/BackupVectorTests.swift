import Foundation
import NotewrapCrypto
import NotewrapTestSupport
import Testing

/// The vectors of `docs/formats.md`, against both readers.
struct BackupVectorTests {
    struct Vector: Decodable, Sendable, CustomTestStringConvertible {
        let file: String
        let outcome: String
        let credential: [String: String]
        let account: String?
        let files: [String: String]

        var testDescription: String { file }
    }

    static func all() throws -> [Vector] {
        try JSONDecoder().decode(
            [Vector].self, from: Data(contentsOf: URL(filePath: Vectors.directory + "/vectors.json")))
    }

    @Test(arguments: try all()) func extractDoesAsTheVectorSays(_ vector: Vector) throws {
        let scratch = try Scratch()
        let secret = try scratch.write(
            "secret", #require(vector.credential["password"] ?? vector.credential["recoveryCode"]))
        let options =
            (vector.credential["kdf"].map { ["--kdf", $0, "--password-file"] } ?? ["--recovery-code-file"]) + [secret]
        let result = try Subprocess.run(
            [
                Subprocess.product("notewrap"), "--json", "extract", Vectors.directory + "/" + vector.file,
                scratch["out"],
            ]
                + options + (vector.account.map { ["--account", $0] } ?? []))

        let code = ["damaged": "backup_damaged", "newer": "newer_format", "refused": "credential_refused"][
            vector.outcome]
        #expect(try result.json["error"]["code"].string == code, "\(result.errors)")
        #expect((result.status == 0) == (code == nil))
        #expect(try result.json["ignoredEntries"].items.count == (vector.outcome == "ignores" ? 1 : 0))
        #expect(scratch.files(in: "out").mapValues { Digest(of: $0).description } == vector.files)
        #expect(try Set(FileManager.default.contentsOfDirectory(atPath: scratch.path)).isSubset(of: ["secret", "out"]))
    }

    @Test(.needsPythonReader) func pythonReaderDoesAsEveryVectorSays() throws {
        #expect(try Vectors.python("check_vectors.py").checked().text == "\(Self.all().count) vectors hold.\n")
    }
}
