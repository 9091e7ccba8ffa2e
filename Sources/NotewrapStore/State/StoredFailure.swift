import FoundationEssentials
import NotewrapSupport

/// Why the last sync did not do all that it should have. A sync that does removes it.
struct StoredFailure: BinaryCodable {
    private static let messageLimit: Int = 4096

    let code: String
    let message: String
    let time: Int64
    /// When the first of the failures in a row was.
    let since: Int64
    /// Whether the brake has stopped a sync since one last finished.
    let hasBraked: Bool

    init(_ error: VaultError, at time: Int64, after earlier: StoredFailure?) {
        code = error.code.rawValue
        message = String(String.UnicodeScalarView(error.message.unicodeScalars.prefix(Self.messageLimit)))
        self.time = time
        since = earlier?.since ?? time
        hasBraked = error.code == .massDeletion || (error.code != .incomplete && earlier?.hasBraked == true)
    }

    init(from reader: inout ByteReader) throws {
        code = try reader.text(max: 64)
        message = try reader.text(max: Self.messageLimit * 4)
        time = try reader.signed()
        since = try reader.signed()
        hasBraked = try reader.flag()
    }

    func write(to writer: inout ByteWriter) {
        writer.text(code)
        writer.text(message)
        writer.signed(time)
        writer.signed(since)
        writer.flag(hasBraked)
    }
}

extension SyncFailure {
    init(_ stored: StoredFailure) {
        self.init(
            error: VaultError(.init(rawValue: stored.code), stored.message), time: Date(milliseconds: stored.time),
            since: Date(milliseconds: stored.since))
    }
}

extension VaultError.Code {
    /// Some notes did not sync, and the rest did. No call throws it: see ``SyncReport/failures``.
    public static let incomplete: VaultError.Code = VaultError.Code(rawValue: "incomplete")
}
