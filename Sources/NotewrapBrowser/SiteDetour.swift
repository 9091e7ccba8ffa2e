import FoundationEssentials
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport

/// A ceremony's way through a site's own page: the request that goes there, its code, and the key that opens the
/// answer. docs/formats.md describes it, under "The ceremony page".
struct SiteDetour: Sendable {
    private static let version: Int = 1
    private static let maximumRequestSize: Int = 60_000
    /// Twenty letters are 100 bits, so nobody can search for another request with the same code.
    private static let codeGroups: Int = 4
    private static let groupLength: Int = 5

    /// The page, with the request in its fragment.
    let address: String
    /// What the user types there. It stands for the whole request, and so for its key.
    let code: String
    /// A name for this machine that no page has had before, so that the browser has no script or worker stored for it.
    let localHost: String

    private let request: PageRequest
    private let key: AgreementKey
    private let info: Bytes

    init(through site: PasskeySite, for request: PageRequest, port: Int, token: String) throws {
        let key: AgreementKey = try AgreementKey(secret: SecretKey(random: SystemRandom()))
        let wayBack: JSON = [
            "version": .number(Self.version), "key": .string(key.publicKey.bytes.base64URL), "port": .number(port),
            "token": .string(token),
        ]
        let encoded: Bytes = Bytes(JSON.object((wayBack.fields ?? []) + (request.json.fields ?? [])).text.utf8)
        guard encoded.count <= Self.maximumRequestSize else {
            throw PasskeyError(
                .invalidInput, "The request is too long for a site's page. Name fewer passkeys, or shorten its purpose."
            )
        }
        let bindings: [Bytes] = [Bytes(site.relyingPartyID.utf8), Bytes(request.profile.prfSalt), encoded]
        self.request = request
        self.key = key
        localHost = Bytes(key.publicKey.bytes.prefix(16)).hex + ".localhost"
        address = "\(site.origin)/passkey/#\(encoded.base64URL)"
        code = Self.code(of: Digest(of: labelled("ceremony-code", bindings)))
        info = labelled("ceremony-answer", bindings)
    }

    /// What the local page needs, to send the browser on and to tell the outcome.
    var json: JSON { .object([JSON.Field("site", .string(address))] + (request.json.fields ?? [])) }

    /// Reads what the browser brought back. Only a failure may come unsealed.
    func evaluation(from body: Bytes) throws(PasskeyError) -> PasskeyEvaluation {
        let returned: JSON? = try? JSON(parsing: body)
        if let failure = returned?["failure"]?.string { throw request.failure(named: failure) }
        guard let sealed = returned?["sealed"]?.string.flatMap({ Bytes(base64URL: $0) }),
            let encapsulated = RecipientKey(bytes: Bytes(sealed.prefix(RecipientKey.byteCount))),
            let answer = try? HPKE.open(
                Bytes(sealed.dropFirst(RecipientKey.byteCount)), encapsulated: encapsulated, with: key, info: info)
        else {
            throw PasskeyError(
                .operationFailed, "The site's answer was not sealed for this request, so it was not used. Start again.")
        }
        var plain: Bytes = answer.withUnsafeBytes { Bytes($0) }
        defer { plain.wipe() }
        return try request.evaluation(from: plain)
    }

    private static func code(of digest: Digest) -> String {
        let letters: String = CrockfordBase32.encode(digest.bytes)
        return (0..<codeGroups).map { letters.dropFirst($0 * groupLength).prefix(groupLength) }.joined(separator: "-")
    }
}
