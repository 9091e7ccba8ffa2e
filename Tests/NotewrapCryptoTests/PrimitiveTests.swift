import NotewrapCrypto
import NotewrapSupport
import Testing

struct PrimitiveTests {
    @Test(arguments: [0, 1, 16_383, 16_384, 16_385, 50_000])
    func sealedDataOpensOnlyWholeAndInItsContext(size: Int) throws {
        let (key, message) = (SecretKey<Void>(), SystemRandom().bytes(size))
        let sealed = try Cobblestone.seal(message, key: key, context: [1])
        #expect(try Cobblestone.open(sealed, key: key, context: [1]) == message)
        #expect(throws: CryptoError.wrongKey) { try Cobblestone.open(sealed, key: key, context: [2]) }
        #expect(throws: CryptoError.wrongKey) { try Cobblestone.open(sealed, key: SecretKey<Void>(), context: [1]) }
        for altered in [Bytes(sealed.dropLast()), Bytes(sealed.dropLast(16)), sealed + [0]] {
            #expect(throws: CryptoError.authenticationFailed) { try Cobblestone.open(altered, key: key, context: [1]) }
        }
    }

    @Test func hpkeOpensOnlyForItsRecipientAndInfo() throws {
        let (recipient, other) = (try AgreementKey(secret: SecretKey()), try AgreementKey(secret: SecretKey()))
        let secret = SecretBytes([1, 2, 3])
        let (encapsulated, sealed) = try HPKE.seal(secret, to: recipient.publicKey, info: [7])
        #expect(try HPKE.open(sealed, encapsulated: encapsulated, with: recipient, info: [7]) == secret)
        #expect((try? HPKE.open(sealed, encapsulated: encapsulated, with: recipient, info: [8])) == nil)
        #expect((try? HPKE.open(sealed, encapsulated: encapsulated, with: other, info: [7])) == nil)
    }

    @Test func signatureCoversItsMessage() throws {
        let key = try SigningKey(seed: SecretKey())
        let signature = try key.sign([1])
        #expect(key.publicKey.verifies(signature, of: [1]))
        #expect(!key.publicKey.verifies(signature, of: [2]))
    }

    @Test func keysDoNotPrint() throws {
        let key = try SecretKey<Void>(SecretBytes(Bytes(repeating: 171, count: 32)))
        var dumped = ""
        dump(key, to: &dumped)
        #expect(!"\(key) \(String(reflecting: key)) \(dumped)".contains("171"))
    }

    @Test func labelsAndBindingsSeparateDerivedKeys() throws {
        let key = SecretKey<Void>()
        let first: SecretKey<Void> = try key.derive("a", [1], [2])
        #expect(try first == key.derive("a", [1], [2]))
        #expect(try first != key.derive("a", [1, 2]))
        #expect(try first != key.derive("b", [1], [2]))
    }
}
