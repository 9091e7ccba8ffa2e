import NotewrapCrypto

/// A new device's answer to a pairing link. Both devices show it.
public struct PairingRequest: Equatable, Sendable {
    /// What the user compares, such as `7K2M-9QXD-4HTB-W0RE`. It covers the link, and the new device's keys and name.
    public let code: String
    /// The ``MemberInfo/id`` that the new device would have. It is too short to stand in for ``code``.
    public let deviceID: String
    /// The new device chose it.
    public let deviceName: String

    /// Makes one up, for a preview or a test.
    public init(code: String, deviceID: String, deviceName: String) {
        self.code = code
        self.deviceID = deviceID
        self.deviceName = deviceName
    }
}

extension PairingRequest {
    init(_ newcomer: Newcomer, keys: PairingKeys) {
        self.init(code: keys.code(for: newcomer), deviceID: newcomer.key.memberID, deviceName: newcomer.name)
    }
}
