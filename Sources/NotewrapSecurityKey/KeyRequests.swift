import CFido2
import FoundationEssentials
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport

/// How the user is verified in a request.
enum Verification: Sendable {
    case builtIn
    /// The PIN, then a NUL.
    case pin(SecretBytes)

    /// With a PIN the option must be left out: it would ask for built-in verification as well.
    fileprivate var option: fido_opt_t { if case .builtIn = self { FIDO_OPT_TRUE } else { FIDO_OPT_OMIT } }

    fileprivate func withPIN(_ body: (UnsafePointer<CChar>?) -> Int32) -> Int32 {
        guard case .pin(let pin) = self else { return body(nil) }
        return pin.withUnsafeBytes { body($0.baseAddress?.assumingMemoryBound(to: CChar.self)) }
    }
}

/// The CTAP requests. They block, so they belong inside `FidoDevice.call`.
///
/// Signatures go unchecked, and the client data is random: the proof that counts is that the output opens a record.
struct KeyRequests {
    private static let maximumNameSize: Int = 64

    let device: OpaquePointer
    let profile: PasskeyProfile
    let verification: Verification

    /// Returns the new credential's ID.
    func makeCredential(_ request: PasskeyCreationRequest, excluding: [Data], protected: Bool) throws -> Data {
        var credential: OpaquePointer? = try allocated(libfido2.fido_cred_new())
        defer { libfido2.fido_cred_free(&credential) }
        let user = request.user
        try check(libfido2.fido_cred_set_type(credential, COSE_ES256))
        try check(libfido2.fido_cred_set_clientdata_hash(credential, SystemRandom().bytes(32), 32))
        try check(
            libfido2.fido_cred_set_rp(credential, profile.relyingPartyID, Self.shortened(request.relyingPartyName)))
        try check(
            libfido2.fido_cred_set_user(
                credential, Bytes(user.id), user.id.count, Self.shortened(user.name), Self.shortened(user.displayName),
                nil))
        try check(libfido2.fido_cred_set_extensions(credential, FIDO_EXT_HMAC_SECRET))
        // Whoever finds the key then cannot even tell that the passkey exists.
        if protected { try check(libfido2.fido_cred_set_prot(credential, FIDO_CRED_PROT_UV_REQUIRED)) }
        try check(libfido2.fido_cred_set_rk(credential, FIDO_OPT_TRUE))
        try check(libfido2.fido_cred_set_uv(credential, verification.option))
        for id in excluding { try check(libfido2.fido_cred_exclude(credential, Bytes(id), id.count)) }
        try check(verification.withPIN { libfido2.fido_dev_make_cred(device, credential, $0) })
        guard let id = libfido2.fido_cred_id_ptr(credential) else { throw FidoStatus(code: FIDO_ERR_RX_INVALID_CBOR) }
        return Data(bytes: id, count: libfido2.fido_cred_id_len(credential))
    }

    /// Whether the key holds one of these credentials. Takes no touch.
    func holdsAny(of ids: [Data]) throws -> Bool {
        do {
            try assertion(
                allowing: ids, prepare: { try check(libfido2.fido_assert_set_up($0, FIDO_OPT_FALSE)) }, read: { _ in })
            return true
        } catch let status as FidoStatus where status.code == FIDO_ERR_NO_CREDENTIALS {
            return false
        }
    }

    /// The names of the relying party's passkeys, through credential management. Takes no touch.
    func userNames() throws -> [String] {
        var list: OpaquePointer? = try allocated(libfido2.fido_credman_rk_new())
        defer { libfido2.fido_credman_rk_free(&list) }
        let status = verification.withPIN { libfido2.fido_credman_get_dev_rk(device, profile.relyingPartyID, list, $0) }
        // A libfido2 may know only the command's preview, and a key only its final form.
        guard status != FIDO_ERR_NO_CREDENTIALS, status != FIDO_ERR_INVALID_COMMAND else { return [] }
        try check(status)
        return (0..<libfido2.fido_credman_rk_count(list)).compactMap { place in
            libfido2.fido_cred_user_name(libfido2.fido_credman_rk(list, place)).map { String(cString: $0) }
        }
    }

    func evaluate(allowing ids: [Data]) throws -> [PasskeyListing.Entry] {
        // A browser derives the salt in this way, so the same passkey gives the same output in both.
        let salt = Digest(of: Bytes("WebAuthn PRF".utf8) + [0] + Bytes(profile.prfSalt)).bytes
        return try assertion(allowing: ids) { assertion in
            try check(libfido2.fido_assert_set_extensions(assertion, FIDO_EXT_HMAC_SECRET))
            try check(libfido2.fido_assert_set_hmac_salt(assertion, salt, salt.count))
        } read: { assertion in
            try (0..<libfido2.fido_assert_count(assertion)).map {
                try Self.entry($0, of: assertion, impliedID: ids.count == 1 ? ids.first : nil)
            }
        }
    }

    private func assertion<Value>(
        allowing ids: [Data], prepare: (OpaquePointer?) throws -> Void, read: (OpaquePointer?) throws -> Value
    ) throws -> Value {
        var assertion: OpaquePointer? = try allocated(libfido2.fido_assert_new())
        defer { libfido2.fido_assert_free(&assertion) }
        try check(libfido2.fido_assert_set_clientdata_hash(assertion, SystemRandom().bytes(32), 32))
        try check(libfido2.fido_assert_set_rp(assertion, profile.relyingPartyID))
        try check(libfido2.fido_assert_set_uv(assertion, verification.option))
        for id in ids { try check(libfido2.fido_assert_allow_cred(assertion, Bytes(id), id.count)) }
        try prepare(assertion)
        try check(verification.withPIN { libfido2.fido_dev_get_assert(device, assertion, $0) })
        return try read(assertion)
    }

    /// A credential made without hmac-secret has no output. A key may leave out the ID when only one was allowed.
    private static func entry(_ index: Int, of assertion: OpaquePointer?, impliedID: Data?) throws
        -> PasskeyListing.Entry
    {
        guard Int32(libfido2.fido_assert_flags(assertion, index)) & CTAP_AUTHDATA_USER_VERIFIED != 0 else {
            throw PasskeyError.unverifiedAnswer
        }
        var output: PRFOutput?
        if let secret = libfido2.fido_assert_hmac_secret_ptr(assertion, index),
            libfido2.fido_assert_hmac_secret_len(assertion, index) == 32
        {
            output = try PRFOutput(secret: SecretBytes(UnsafeBufferPointer(start: secret, count: 32)))
        }
        let id = libfido2.fido_assert_id_ptr(assertion, index).map {
            Data(bytes: $0, count: libfido2.fido_assert_id_len(assertion, index))
        }
        let name = libfido2.fido_assert_user_name(assertion, index).map { String(cString: $0) }
        guard
            let entry = try? PasskeyListing.Entry(
                credentialID: id ?? impliedID ?? Data(), userName: name, output: output, isSure: index == 0)
        else { throw FidoStatus(code: FIDO_ERR_RX_INVALID_CBOR) }
        return entry
    }

    /// A key need keep no more, and may cut in the middle of a character or refuse a long request.
    private static func shortened(_ name: String) -> String {
        var scalars = name.unicodeScalars
        while String(scalars).utf8.count > maximumNameSize { scalars.removeLast() }
        return String(scalars)
    }
}
