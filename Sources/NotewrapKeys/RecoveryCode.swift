import NotewrapCrypto
import NotewrapSupport

/// 160 random bits that open a vault, written as eight groups of five characters.
///
/// Printing a code shows nothing; ``text`` is the one way to read it.
public struct RecoveryCode: Sendable, Equatable {
    private static let randomSize: Int = 20
    private static let length: Int = 40

    private let bits: SecretBytes

    /// Makes a new code.
    public init() { self.init(random: SystemRandom()) }

    package init(random: any RandomSource) { bits = SecretBytes(count: Self.randomSize) { random.fill($0) } }

    /// Reads a code as a person typed it. Case, spaces, dashes and the look-alikes O/0 and I/L/1 do not matter.
    ///
    /// - Throws: ``CredentialError`` if the code has a typo.
    public init(_ text: String) throws {
        var letters: Bytes = []
        defer { letters.wipe() }
        for scalar in text.uppercased().unicodeScalars {
            if scalar.properties.isWhitespace || scalar.properties.isDash { continue }
            let plain: Unicode.Scalar = scalar == "O" ? "0" : scalar == "I" || scalar == "L" ? "1" : scalar
            guard plain.isASCII, CrockfordBase32.alphabet.contains(UInt8(plain.value)) else {
                throw CredentialError(
                    "The recovery code has a typo: character \(letters.count + 1) is one that codes never have.")
            }
            letters.append(UInt8(plain.value))
        }
        guard letters.count == Self.length, var decoded = CrockfordBase32.decode(letters) else {
            throw CredentialError(
                "The recovery code has a typo: it has \(letters.count) characters, and should have \(Self.length).")
        }
        defer { decoded.wipe() }
        bits = SecretBytes(decoded.prefix(Self.randomSize))
        guard checksum[...] == decoded[Self.randomSize...] else {
            throw CredentialError("The recovery code has a typo: its checksum does not match. Check each character.")
        }
    }

    /// The code as it should be shown and written down.
    public var text: String {
        let letters = Array(bits.withBytes { CrockfordBase32.encode($0 + checksum) })
        return stride(from: 0, to: Self.length, by: 5).map { String(letters[$0..<$0 + 5]) }.joined(separator: "-")
    }

    package func secret() throws -> SecretBytes {
        try HKDF.sha256(bits, info: labelled("recovery-code", []), count: 32)
    }

    private var checksum: Bytes {
        bits.withBytes { Bytes(Digest(of: labelled("recovery-checksum", [$0])).bytes.prefix(5)) }
    }
}
