import NotewrapCrypto
import NotewrapKeyStore
import NotewrapPasskeyStore
import NotewrapPassphraseStore
import NotewrapSupport
import NotewrapTPM
import NotewrapTPMPINStore
import NotewrapUnlock

/// The file that the key stores keep their wrapped keys in, and the files that are sealed under those keys.
struct KeyFileProbes {
    private let random: RepeatableRandom = RepeatableRandom()
    private let format: KeyFileFormat = KeyFileFormat(provider: "file", namespace: "default")
    private let key: SecretKey<Wrapping>

    init() { key = SecretKey(random: random) }

    var all: [Probe] {
        get throws {
            let entries = try [1, 2].map {
                try Cobblestone.seal(random.bytes(32), key: key, context: format.binding($0), random: random)
            }
            let keys = format.text(of: entries.enumerated().map { format.line(id: $0 + 1, wrapped: $1) })
            let sealed = try Cobblestone.seal(random.bytes(40), key: key, context: [], random: random)
            return [
                Probe("key file", seeds: [keys]) { try open($0, holding: entries) },
                Probe("entry, with its checksum", seeds: [entries[0]]) {
                    try open(format.text(of: [format.line(id: 1, wrapped: $0)]), holding: entries)
                },
                Probe("sealed file", seeds: [SealedFormat.header(keyID: 1) + sealed]) { input in
                    guard SealedFormat.keyID(inHeader: Bytes(input.prefix(SealedFormat.headerSize))) != nil else {
                        return false
                    }
                    let rest = Bytes(input.dropFirst(SealedFormat.headerSize))
                    let isOpened = try unlessRefused(with: CryptoError.self) { try stream(rest) } != nil
                    try require(isOpened == (rest == sealed), "only the file that was sealed opens")
                    return isOpened
                },
                entry("passphrase entry", PassphraseRecipe(salt: random.bytes(16)), sealed: entries[0]) {
                    try require($0.kdf.hasAcceptableCosts, "an edited key file cannot choose the costs")
                },
                entry(
                    "passkey entry", PasskeyRecipe(salt: random.bytes(32), credentialID: random.bytes(48)),
                    sealed: entries[0]
                ) {
                    try require(
                        (1...1023).contains($0.credentialID.count), "a passkey's ID is one that WebAuthn allows")
                },
                Probe("TPM entry", seeds: [tpmEntry()]) { input in
                    try SealedObject.decodedCanonically(input).flatMap {
                        try unlessRefused(with: FormatError.self, $0.parts)
                    } != nil
                },
                try entry(
                    "TPM entry with a PIN",
                    PINRecipe(salt: Bytes(repeating: 7, count: 16), object: SealedObject(decoding: tpmEntry())),
                    sealed: entries[0]
                ) { _ = try unlessRefused(with: FormatError.self, $0.object.parts) },
            ]
        }
    }

    private func entry<Recipe: BinaryCodable>(
        _ name: String, _ recipe: Recipe, sealed: Bytes, check: @escaping (Recipe) throws -> Void
    ) -> Probe {
        Probe(name, seeds: [UserSecretEntry(recipe: recipe.encoded, sealed: sealed).encoded]) { input in
            try UserSecretEntry.decodedCanonically(input).flatMap { try Recipe.decodedCanonically($0.recipe) }.map(
                check) != nil
        }
    }

    /// A keyed-hash object with SHA-256 names, no policy and no scheme.
    private func tpmEntry() -> Bytes {
        let publicPart: Bytes = [0, 46, 0, 8, 0, 11, 0, 0, 4, 0x52, 0, 0, 0, 0x10, 0, 32] + random.bytes(32)
        return [[0, 11] + random.bytes(32), publicPart, [0, 190] + random.bytes(190)].flatMap(\.encoded)
    }

    private func open(_ file: Bytes, holding entries: [Bytes]) throws -> Bool {
        guard let lines = try unlessRefused(with: FormatError.self, { try format.parse(file) }) else { return false }
        try require(format.text(of: lines) == file, "a key file is written back as it was read")
        let opened = try lines.filter { line in
            guard let entry = format.wrapped(in: line) else { return false }
            let result = try unlessRefused(with: CryptoError.self) {
                try key.unwrap(entry, binding: format.binding(line.id))
            }
            let isInPlace = entries.firstIndex(of: entry) == line.id - 1
            try require((result != nil) == isInPlace, "an entry opens only as it was sealed, and only under its ID")
            return result != nil
        }
        return opened.count == lines.count
    }

    private func stream(_ sealed: Bytes) throws {
        let stream = CobblestoneStream(openingWith: key, context: []) { _ in }
        // Parts that end inside the cipher's header.
        for start in stride(from: 0, to: sealed.count, by: 37) {
            try sealed[start...].prefix(37).withUnsafeBytes(stream.write)
        }
        try stream.finish()
    }
}
