import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// A device, or one of the kinds of credential.
@nonexhaustive public enum MemberKind: String, Sendable, CustomStringConvertible {
    case device, password, passkey
    case recoveryCode = "recovery-code"
    /// An app's own secret.
    case secret

    package init(_ kind: Member.Kind) {
        switch kind {
        case .device: self = .device
        case .password: self = .password
        case .recoveryCode: self = .recoveryCode
        case .passkey: self = .passkey
        }
    }

    package init(_ keys: MemberKeys) {
        if case .appSecret = keys.source { self = .secret } else { self.init(keys.kind) }
    }

    /// What the clear part of a keyring has for it.
    package var inKeyring: Member.Kind {
        switch self {
        case .device: .device
        case .password: .password
        case .recoveryCode, .secret: .recoveryCode
        case .passkey: .passkey
        }
    }

    public var description: String {
        switch self {
        case .recoveryCode: "recovery code"
        case .secret: "app secret"
        case .device, .password, .passkey: rawValue
        }
    }
}

/// A device or a credential of a vault.
public struct MemberInfo: Sendable, Equatable {
    /// Twelve hexadecimal digits, the same on every device.
    public let id: String
    /// What it is.
    public let kind: MemberKind
    /// A credential's label, or a device's name. Another member chose it: escape it before showing it.
    public let label: String
    /// The ID of the credential that enrolled it.
    public let addedBy: String
    /// By the clock of the device on which it was enrolled.
    public let added: Date

    /// A device that has logged out. It knows the current key until the next change of members or rotation.
    public package(set) var hasLeft: Bool
    /// A device that gets every change, and can send none.
    public var isReadOnly: Bool = false

    /// Makes one up, for a preview or a test.
    public init(id: String, kind: MemberKind, label: String, addedBy: String, added: Date, hasLeft: Bool = false) {
        self.id = id
        self.kind = kind
        self.label = label
        self.addedBy = addedBy
        self.added = added
        self.hasLeft = hasLeft
    }

    package init(_ seat: Roster.Seat) {
        self.init(
            id: seat.key.memberID, kind: seat.kind, label: seat.details.label,
            addedBy: seat.addedBy.memberID, added: Date(milliseconds: seat.details.added))
        isReadOnly = seat.member.isReadOnly
    }
}

/// A member that was added or removed.
public struct MemberChange: Sendable, Equatable, CustomStringConvertible {
    /// The device or credential concerned.
    public let member: MemberInfo
    /// False if it was removed.
    public let wasAdded: Bool
    /// The credential that signed the change.
    public let by: MemberInfo?

    /// Makes one up, for a preview or a test.
    public init(member: MemberInfo, wasAdded: Bool, by signer: MemberInfo?) {
        self.member = member
        self.wasAdded = wasAdded
        by = signer
    }

    /// A sentence that is safe to show.
    public var description: String {
        "The \(member.title) was \(wasAdded ? "added" : "removed")" + (by.map { " with the \($0.title)." } ?? ".")
    }
}

extension MemberInfo {
    /// Such as `device 'laptop' (81c05e7f22aa)`.
    package var title: String {
        let sort: String = (isReadOnly ? "read-only " : "") + kind.description
        return label == kind.description ? "\(sort) (\(id))" : "\(sort) '\(label.printable)' (\(id))"
    }
}
