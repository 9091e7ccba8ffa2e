import CTSS2
import Glibc
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// No call is made before `TPM.requireLibraries`.
nonisolated(unsafe) let libesys: nw_esys = nw_esys_load()
nonisolated(unsafe) private let libtcti: nw_tcti = nw_tcti_load()

/// A connection to a TPM for one operation. `close` flushes all that it loaded.
package final class TPM {
    struct Failure: Error {
        let command: String
        let code: TSS2_RC
    }

    /// Why an object that has an authorisation value stayed shut.
    package enum Denial: Error {
        case wrongAuthorization
        case lockedOut
    }

    private static let none: ESYS_TR = ESYS_TR(ESYS_TR_NONE)

    private var tcti: OpaquePointer?
    private var context: OpaquePointer?
    private var loaded: [ESYS_TR] = []

    static func requireLibraries() throws {
        guard let failure = libesys.failure ?? libtcti.failure else { return }
        throw KeyStoreError.keyUnavailable(
            "A TPM needs the tpm2-tss libraries, which did not load (\(String(cString: failure))). Install them.")
    }

    init(_ address: TPMAddress) throws {
        try address.checkDevice()
        try Self.requireLibraries()
        guard libtcti.Tss2_TctiLdr_Initialize(address.text, &tcti) == 0 else { throw address.absent }
        guard libesys.Esys_Initialize(&context, tcti, nil) == 0 else {
            libtcti.Tss2_TctiLdr_Finalize(&tcti)
            throw address.absent
        }
    }

    func close() {
        for handle in loaded.reversed() { _ = libesys.Esys_FlushContext(context, handle) }
        libesys.Esys_Finalize(&context)
        libtcti.Tss2_TctiLdr_Finalize(&tcti)
    }

    static func check(_ command: String, _ code: TSS2_RC) throws {
        guard code == 0 else { throw Failure(command: command, code: code) }
    }

    /// `secret` has 128 bytes at most. It and the authorisation value, of 32, reach the chip encrypted.
    package func seal(_ secret: SecretBytes, under expected: Bytes?, authorization: SecretKey<TPM>? = nil) throws
        -> SealedObject
    {
        let (primary, name) = try createPrimary(expecting: expected)
        let session = try startSession(saltedBy: primary)
        var sensitive = TPM2B_SENSITIVE_CREATE()
        defer { explicit_bzero(&sensitive, MemoryLayout<TPM2B_SENSITIVE_CREATE>.size) }
        sensitive.sensitive.data.size = UInt16(secret.count)
        withUnsafeMutableBytes(of: &sensitive.sensitive.data.buffer) { buffer in
            secret.withUnsafeBytes { buffer.copyMemory(from: $0) }
        }
        if let authorization { Self.copy(authorization, into: &sensitive.sensitive.userAuth) }
        var template = nw_sealed_template(authorization != nil)
        var outside = TPM2B_DATA()
        var registers = TPML_PCR_SELECTION()
        var privatePart: UnsafeMutablePointer<TPM2B_PRIVATE>?
        var publicPart: UnsafeMutablePointer<TPM2B_PUBLIC>?
        let code = libesys.Esys_Create(
            context, primary, session, Self.none, Self.none, &sensitive, &template, &outside, &registers, &privatePart,
            &publicPart, nil, nil, nil)
        try Self.check("Create", code)
        defer {
            libesys.Esys_Free(privatePart)
            libesys.Esys_Free(publicPart)
        }
        return try SealedObject(parent: name, publicPart: publicPart, privatePart: privatePart)
    }

    /// The authorisation value is not sent: it keys an HMAC together with the session's own secret key.
    package func unseal(_ object: SealedObject, authorization: SecretKey<TPM>? = nil) throws -> SecretBytes {
        var (publicPart, privatePart) = try object.parts()
        let primary = try createPrimary(expecting: object.parent).handle
        let session = try startSession(saltedBy: primary)
        let item = try load("Load") {
            libesys.Esys_Load(context, primary, session, Self.none, Self.none, &privatePart, &publicPart, $0)
        }
        // Unseal has no parameter to encrypt on the way in, and refuses a session that offers to.
        try Self.check("Unseal", libesys.Esys_TRSess_SetAttributes(context, session, nw_encrypt_reply, 0xff))
        var output: UnsafeMutablePointer<TPM2B_SENSITIVE_DATA>?
        try present(authorization, for: item)
        // The library would free its copy without wiping it.
        defer { try? present(nil, for: item) }
        let code = libesys.Esys_Unseal(context, item, session, Self.none, Self.none, &output)
        if authorization != nil, nw_is_bad_authorization(code) { throw Denial.wrongAuthorization }
        if authorization != nil, nw_is_locked_out(code) { throw Denial.lockedOut }
        try Self.check("Unseal", code)
        guard let output else { throw CryptoError.authenticationFailed }
        defer {
            explicit_bzero(output, MemoryLayout<TPM2B_SENSITIVE_DATA>.size)
            libesys.Esys_Free(output)
        }
        let count = Int(output.pointee.size)
        return withUnsafeBytes(of: &output.pointee.buffer) { SecretBytes($0.prefix(count)) }
    }

    /// Throws unless this is the chip that sealed the object.
    package func requireParent(of object: SealedObject) throws { _ = try createPrimary(expecting: object.parent) }

    package func guessLimit() throws -> GuessLimit {
        try GuessLimit(
            triesLeft: max(property(nw_failure_limit) - property(nw_failure_count), 0),
            recoverySeconds: property(nw_recovery_seconds),
            hasLockoutPassword: property(nw_permanent_flags) & Int(nw_has_lockout_password) != 0)
    }

    private func property(_ name: TPM2_PT) throws -> Int {
        var answer: UnsafeMutablePointer<TPMS_CAPABILITY_DATA>?
        let code = libesys.Esys_GetCapability(
            context, Self.none, Self.none, Self.none, nw_properties, name, 1, nil, &answer)
        try Self.check("GetCapability", code)
        defer { libesys.Esys_Free(answer) }
        var value: UInt32 = 0
        guard let answer, nw_first_property(answer, name, &value) else {
            throw KeyStoreError.keyUnavailable("The TPM does not say how it limits guesses. Use another key store.")
        }
        return Int(value)
    }

    private func present(_ authorization: SecretKey<TPM>?, for item: ESYS_TR) throws {
        var value = TPM2B_AUTH()
        defer { explicit_bzero(&value, MemoryLayout<TPM2B_AUTH>.size) }
        if let authorization { Self.copy(authorization, into: &value) }
        try Self.check("Unseal", libesys.Esys_TR_SetAuth(context, item, &value))
    }

    private static func copy(_ authorization: SecretKey<TPM>, into value: inout TPM2B_AUTH) {
        value.size = UInt16(authorization.secret.count)
        withUnsafeMutableBytes(of: &value.buffer) { buffer in
            authorization.secret.withUnsafeBytes { buffer.copyMemory(from: $0) }
        }
    }

    /// Derives the primary key afresh, which spares a persistent slot.
    private func createPrimary(expecting expected: Bytes?) throws -> (handle: ESYS_TR, name: Bytes) {
        var sensitive = TPM2B_SENSITIVE_CREATE()
        var template = nw_primary_template()
        var outside = TPM2B_DATA()
        var registers = TPML_PCR_SELECTION()
        let handle = try load("CreatePrimary") {
            libesys.Esys_CreatePrimary(
                context, ESYS_TR(ESYS_TR_RH_OWNER), ESYS_TR(ESYS_TR_PASSWORD), Self.none, Self.none, &sensitive,
                &template, &outside, &registers, $0, nil, nil, nil, nil)
        }
        var output: UnsafeMutablePointer<TPM2B_NAME>?
        try Self.check("CreatePrimary", libesys.Esys_TR_GetName(context, handle, &output))
        defer { libesys.Esys_Free(output) }
        let whole = output?.pointee ?? TPM2B_NAME()
        let name = withUnsafeBytes(of: whole.name) { Bytes($0.prefix(Int(whole.size))) }
        // Before any session, so that a device on the bus cannot offer a key of its own to salt it.
        guard expected == nil || expected == name else {
            throw KeyStoreError.keyUnavailable(
                "The key was sealed by another TPM, or this one has been cleared. Attach the TPM that sealed it.")
        }
        return (handle, name)
    }

    /// The salt is encrypted to the primary key, so someone who listens to the bus cannot derive the session's key.
    private func startSession(saltedBy primary: ESYS_TR) throws -> ESYS_TR {
        var cipher = nw_session_cipher()
        let session = try load("StartAuthSession") {
            libesys.Esys_StartAuthSession(
                context, primary, Self.none, Self.none, Self.none, Self.none, nil, nw_hmac_session, &cipher, nw_sha256,
                $0)
        }
        try Self.check("StartAuthSession", libesys.Esys_TRSess_SetAttributes(context, session, nw_encrypt_both, 0xff))
        return session
    }

    private func load(_ command: String, _ call: (UnsafeMutablePointer<ESYS_TR>) -> TSS2_RC) throws -> ESYS_TR {
        var handle = Self.none
        try Self.check(command, call(&handle))
        loaded.append(handle)
        return handle
    }
}
