import Foundation
import NotewrapCrypto
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// One Wycheproof case, with the fields of its group.
private struct Vector {
    let fields: [String: Any]

    var isValid: Bool { fields["result"] as? String == "valid" }
    var name: Comment { "case \(fields["tcId"] ?? "?")" }

    func bytes(_ name: String) throws -> Bytes { try #require((fields[name] as? String).flatMap(Bytes.init(hex:))) }
    func secret(_ name: String) throws -> SecretBytes { SecretBytes(try bytes(name)) }
    func number(_ name: String) throws -> Int { try #require(fields[name] as? Int) }

    static func all(_ file: String) throws -> [Vector] {
        let json = try JSONSerialization.jsonObject(with: TestData.data("wycheproof/\(file)_test.json"))
        let groups = try #require((json as? [String: Any])?["testGroups"] as? [[String: Any]])
        let vectors = try groups.flatMap { group in
            let shared = group.merging(group["publicKey"] as? [String: Any] ?? [:]) { first, _ in first }
            return try #require(group["tests"] as? [[String: Any]]).map {
                Vector(fields: $0.merging(shared) { own, _ in own })
            }
        }
        try #require(!vectors.isEmpty)
        return vectors
    }
}

private struct FixedRandom: RandomSource {
    let output: Bytes

    func fill(_ buffer: UnsafeMutableRawBufferPointer) { buffer.copyBytes(from: output) }
}

@Suite(.needsTestData) struct VectorTests {
    @Test func aesGCM() throws {
        let vectors = try Vector.all("aes_gcm").filter { try $0.number("keySize") == 256 && $0.number("ivSize") == 96 }
        #expect(vectors.contains { $0.isValid } && vectors.contains { !$0.isValid })
        for vector in vectors {
            let cipher = try AESGCM(key: vector.secret("key"))
            let (nonce, aad) = (try vector.bytes("iv"), try vector.bytes("aad"))
            let sealed = try vector.bytes("ct") + vector.bytes("tag")
            let message = try vector.secret("msg")
            #expect((try? cipher.open(sealed, nonce: nonce, aad: aad)) == (vector.isValid ? message : nil), vector.name)
            if vector.isValid { #expect(try cipher.seal(message, nonce: nonce, aad: aad) == sealed, vector.name) }
        }
    }

    @Test func cobblestone() throws {
        for vector in try Vector.all("c2sp_chunked_encryption_aes_256_gcm") {
            let sealed = try python("zlib.decompress(data)", on: vector.bytes("ct"))
            let context = try vector.bytes("ctx")
            let key = try? SecretKey<Void>(vector.secret("key"))
            let opened = key.flatMap { try? Cobblestone.open(sealed, key: $0, context: context) }
            #expect((opened != nil) == vector.isValid, vector.name)
            let streamed = key.flatMap { key in
                try? stream(sealed) { CobblestoneStream(openingWith: key, context: context, into: $0) }
            }
            #expect(streamed == opened, vector.name)
            guard let opened, let key else { continue }
            #expect(try python("hashlib.sha512(data).digest()", on: opened) == vector.bytes("msgSha512"), vector.name)
            let salt = FixedRandom(output: Bytes(sealed.prefix(24)))
            #expect(try Cobblestone.seal(opened, key: key, context: context, random: salt) == sealed, vector.name)
            let resealed = try stream(opened) {
                try CobblestoneStream(sealingWith: key, context: context, random: salt, into: $0)
            }
            #expect(resealed == sealed, vector.name)
        }
    }

    @Test func hkdf() throws {
        for vector in try Vector.all("hkdf_sha256") {
            let output = try? HKDF.sha256(
                vector.secret("ikm"), salt: vector.bytes("salt"), info: vector.bytes("info"),
                count: vector.number("size"))
            #expect(try output == (vector.isValid ? vector.secret("okm") : nil), vector.name)
        }
    }

    @Test func pbkdf2() throws {
        for vector in try Vector.all("pbkdf2_hmacsha256") {
            let output = try PasswordHashing.pbkdf2(
                vector.secret("password"), salt: vector.bytes("salt"), rounds: vector.number("iterationCount"),
                count: vector.number("dkLen"))
            #expect(try output == vector.secret("dk"), vector.name)
        }
    }

    @Test func ed25519() throws {
        for vector in try Vector.all("ed25519") {
            let key = try #require(VerifyingKey(bytes: vector.bytes("pk")))
            #expect(try key.verifies(vector.bytes("sig"), of: vector.bytes("msg")) == vector.isValid, vector.name)
        }
    }

    @Test func x25519() throws {
        for vector in try Vector.all("x25519") {
            let key = try AgreementKey(secret: SecretKey(vector.secret("private")))
            let shared = try? key.sharedSecret(with: #require(RecipientKey(bytes: vector.bytes("public"))))
            let isZero = try vector.bytes("shared").allSatisfy { $0 == 0 }
            #expect(try shared == (isZero ? nil : vector.secret("shared")), vector.name)
        }
    }

    @Test func hpke() throws {
        let json = try JSONSerialization.jsonObject(with: TestData.data("hpke-vectors.json"))
        let vectors = try #require(json as? [[String: Any]]).map(Vector.init)
        #expect(vectors.count == 5)
        for vector in vectors {
            let key = try HPKE.deriveKey(from: vector.secret("ikmR"))
            #expect(try key.publicKey.bytes == vector.bytes("pkR"))
            #expect(try AgreementKey(secret: SecretKey(vector.secret("skR"))).publicKey == key.publicKey)
            let opened = try HPKE.open(
                vector.bytes("ct"), encapsulated: #require(RecipientKey(bytes: vector.bytes("enc"))), with: key,
                info: vector.bytes("info"), aad: vector.bytes("aad"))
            #expect(try opened == vector.secret("pt"))
        }
    }

    /// The vectors need zlib and SHA-512, which the product has no use for.
    private func python(_ expression: String, on input: Bytes) throws -> Bytes {
        let script = "import sys,zlib,hashlib; data=sys.stdin.buffer.read(); sys.stdout.buffer.write(\(expression))"
        return try Subprocess.run(["python3", "-c", script], input: input).checked().output
    }
}
