import CFido2
import FoundationEssentials
import NotewrapKeys

/// What a key says about itself.
struct KeyFeatures: Sendable {
    /// What the rest of a request may take, and what each ID in a list adds to its own size.
    private static let requestOverhead: Int = 640
    private static let listEntryOverhead: Int = 24

    let hasPIN: Bool
    let hasBuiltInVerification: Bool
    let hasCredentialProtection: Bool
    let hasCredentialManagement: Bool
    private let listCount: Int
    private let idSize: Int
    private let messageSize: Int

    /// Throws unless the key will do.
    init(of device: OpaquePointer) throws {
        guard libfido2.fido_dev_is_fido2(device) else { throw PasskeyError.noHMACSecret }
        var owned: OpaquePointer? = try allocated(libfido2.fido_cbor_info_new())
        defer { libfido2.fido_cbor_info_free(&owned) }
        let info = owned
        try check(libfido2.fido_dev_get_cbor_info(device, info))
        let extensions = Self.names(
            libfido2.fido_cbor_info_extensions_ptr(info), libfido2.fido_cbor_info_extensions_len(info))
        let options = Self.names(
            libfido2.fido_cbor_info_options_name_ptr(info), libfido2.fido_cbor_info_options_len(info))
        let values = UnsafeBufferPointer(start: libfido2.fido_cbor_info_options_value_ptr(info), count: options.count)
        hasPIN = libfido2.fido_dev_has_pin(device)
        hasBuiltInVerification = libfido2.fido_dev_has_uv(device)
        hasCredentialProtection = libfido2.fido_dev_supports_cred_prot(device)
        hasCredentialManagement = libfido2.fido_dev_supports_credman(device)
        // A limit that the key does not state reads as zero, and then CTAP's minimum applies.
        listCount = max(Int(clamping: libfido2.fido_cbor_info_maxcredcntlst(info)), 1)
        let statedIDSize = Int(clamping: libfido2.fido_cbor_info_maxcredidlen(info))
        idSize = statedIDSize > 0 ? statedIDSize : .max
        messageSize = min(max(Int(clamping: libfido2.fido_cbor_info_maxmsgsiz(info)), 1024), 4096)

        guard extensions.contains("hmac-secret") else { throw PasskeyError.noHMACSecret }
        guard zip(options, values).contains(where: { $0 == "rk" && $1 }) else { throw PasskeyError.notDiscoverable }
        guard hasPIN || hasBuiltInVerification else { throw PasskeyError.noPIN }
    }

    /// Splits a list of credentials into parts that the key accepts, leaving out IDs too long to be its own.
    func batches(of ids: [Data]) -> [[Data]] {
        var batches: [[Data]] = []
        var room = 0
        for id in ids where id.count <= idSize {
            let size = id.count + Self.listEntryOverhead
            if size > room || batches.last?.count == listCount {
                batches.append([])
                room = messageSize - Self.requestOverhead
            }
            batches[batches.count - 1].append(id)
            room -= size
        }
        return batches
    }

    private static func names(_ start: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?, _ count: Int) -> [String] {
        UnsafeBufferPointer(start: start, count: start == nil ? 0 : count).map { $0.map { String(cString: $0) } ?? "" }
    }
}
