import Foundation
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct RecordTests {
    private let prf = SecretBytes(0..<32)
    private let record: PasskeyRecord
    private let text: String

    private struct FixedRandom: RandomSource {
        let bytes: Bytes

        func fill(_ buffer: UnsafeMutableRawBufferPointer) { buffer.copyBytes(from: bytes) }
    }

    init() throws {
        record = try PasskeyRecord.wrap(
            SecretBytes(sampleKey), profile: .notewrapBrowser, credentialID: Data([0xfb, 0xff]), prf: prf,
            random: FixedRandom(bytes: Bytes(repeating: 0xab, count: 12)))
        text = String(decoding: record.encoded, as: UTF8.self)
    }

    private func vectors() throws -> JSON { try JSON(parsing: Bytes(TestData.data("passkey-kit-vectors.json"))) }

    private func hex(_ json: JSON?) throws -> Bytes { try #require(json?.string.flatMap { Bytes(hex: $0) }) }

    private func replacing(_ name: String, with value: JSON, in json: JSON) -> Data {
        Data(JSON.object((json.fields ?? []).map { $0.name == name ? JSON.Field(name, value) : $0 }).text.utf8)
    }

    @Test(.needsTestData) func passkeyKitRecordsOpenAndAreReproducedByteForByte() throws {
        let cases = try #require(try vectors()["valid"]?.fields)
        #expect(cases.count == 2)
        for vector in cases.map(\.value) {
            let encoded = Data(try #require(vector["record"]?.string).utf8)
            let (prf, key) = (SecretBytes(try hex(vector["prfOutputHex"])), SecretBytes(try hex(vector["keyHex"])))
            let record = try PasskeyRecord(decoding: encoded)
            #expect(try record.unwrap(prf: prf) == key)
            #expect(record.encoded == encoded)
            let iv = FixedRandom(bytes: try hex(JSON(parsing: Bytes(encoded))["kekIvHex"]))
            let ours = try PasskeyRecord.wrap(
                key, profile: record.profile, credentialID: record.credentialID, prf: prf, random: iv)
            #expect(ours.encoded == encoded)
        }
    }

    @Test(.needsTestData) func fieldsThatPasskeyKitRefusesAreRefused() async throws {
        let cases = try #require(try vectors()["invalidFields"]?.array)
        #expect(cases.count == 7)
        for vector in cases {
            let damaged = replacing(
                try #require(vector["field"]?.string), with: try #require(vector["value"]),
                in: try JSON(parsing: Bytes(record.encoded)))
            #expect(try await failure { try PasskeyRecord(decoding: damaged) }.category == .invalidInput)
        }
    }

    @Test func encodingIsCanonical() {
        #expect(
            text.hasPrefix(
                #"{"version":1,"profile":{"version":1,"relyingPartyId":"localhost","prfSalt":"bm90ZXdyYXAtcHJmLXYx","#
                    + #""hkdfInfo":"bm90ZXdyYXAta2VrLXYx"},"credentialId":"-_8","kekIvHex":"abababababababababababab","#
                    + #""wrappedKeyHex":""#))
    }

    @Test func decodingTakesAnyOrderAndSpacing() throws {
        let reversed = JSON.object(try #require(try JSON(parsing: Bytes(record.encoded)).fields).reversed())
        let spaced = " " + reversed.text.replacing(",", with: " ,\n\t") + "\r\n"
        #expect(try PasskeyRecord(decoding: Data(spaced.utf8)).encoded == record.encoded)
    }

    @Test(arguments: [
        (#"{"version":1,"profile""#, #"{"version":2,"profile""#),
        (#"{"version":1,"profile""#, #"{"version":"1","profile""#),
        (#"{"version":1,"profile""#, #"{"profile""#),
        (#"{"version":1,"profile""#, #"{"version":1,"version":1,"profile""#),
        (#"{"version":1,"profile""#, #"{"version":1,"extra":0,"profile""#),
        (#""version":1,"relying"#, #""version":2,"relying"#),
        (#""version":1,"relying"#, #""version":1,"extra":0,"relying"#),
        ("localhost", ""), ("localhost", #"local\u0000host"#), ("-_8", "+/8"), ("-_8", "-_9"), ("-_8", "-_8="),
        ("bm90ZXdyYXAtcHJmLXYx", ""), (#"Hex":"abab"#, #"Hex":"ABab"#), (#"Hex":"abab"#, #"Hex":"ab"#),
    ])
    func malformedRecordIsInvalidInput(original: String, replacement: String) async throws {
        let damaged = Data(text.replacing(original, with: replacement).utf8)
        #expect(try await failure { try PasskeyRecord(decoding: damaged) }.category == .invalidInput)
    }

    @Test func truncatedOrOversizedRecordIsRefused() {
        let encoded = record.encoded
        let truncated: [Data] = (0..<encoded.count).map { encoded.prefix($0) }
        let padded: Data = encoded + Data(repeating: 0x20, count: 16384)
        for damaged in truncated + [padded] {
            #expect(throws: PasskeyError.self) { try PasskeyRecord(decoding: damaged) }
        }
    }

    @Test(arguments: ["kekIvHex", "wrappedKeyHex"])
    func anyTamperedByteFailsAuthentication(field: String) async throws {
        let json = try JSON(parsing: Bytes(record.encoded))
        let original = try hex(json[field])
        for index in original.indices {
            var bytes = original
            bytes[index] ^= 1
            let tampered = try PasskeyRecord(decoding: replacing(field, with: .string(bytes.hex), in: json))
            #expect(try await failure { try tampered.unwrap(prf: prf) }.refusal == .recordNotAuthentic)
        }
    }

    @Test func outputNeverPrints() throws {
        let evaluation = try PasskeyEvaluation(
            credentialID: Data([1]), output: PRFOutput(Data(repeating: 77, count: 32)))
        var shown = "\(evaluation) \(String(reflecting: evaluation))"
        dump(evaluation.output, to: &shown)
        #expect(!shown.contains("77") && !shown.contains("4d4d"))
    }
}
