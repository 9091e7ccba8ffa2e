import Foundation
import Testing

/// A running swtpm on a Unix socket, with no resource manager to tidy up after its callers. Its calls block.
package final class SoftwareTPM: @unchecked Sendable {
    package static let isAvailable: Bool = Subprocess.exists("swtpm")

    private static let password: [UInt8] = Array("lockout".utf8)

    private let scratch: Scratch
    private var lockoutPassword: [UInt8] = []
    private var process: Subprocess?

    package init() throws {
        scratch = try Scratch()
        try start()
    }

    deinit { stop() }

    package var tcti: String { "swtpm:path=" + scratch["socket"] }

    /// Powers a chip on. Each name is a different chip, which keeps its state.
    package func start(chip: String = "first") throws {
        stop()
        try scratch.write(chip + "/present", "")
        process = try Subprocess([
            "swtpm", "socket", "--tpm2", "--tpmstate", "dir=" + scratch[chip], "--flags", "not-need-init,startup-clear",
            "--server", "type=unixio,path=" + scratch["socket"], "--ctrl", "type=unixio,path=" + scratch["socket.ctrl"],
            "--log", "level=20,file=" + scratch["log"],
        ])
        try eventually("swtpm answers") { handles(ofType: 0x80) != nil }
    }

    package func stop() { process?.stop(SIGKILL) }

    /// The first chip's seeds.
    package var memory: [UInt8] { scratch.bytes("first/tpm2-00.permall") ?? [] }

    package func restore(_ memory: [UInt8]) throws {
        stop()
        try scratch.write("first/tpm2-00.permall", memory)
        try start()
    }

    /// Every command and response so far, in lowercase hexadecimal: what someone on the bus would see.
    package var traffic: String {
        (scratch.text("log") ?? "").split(separator: "\n").filter { !$0.contains("_") }.joined()
            .replacingOccurrences(of: " ", with: "").lowercased()
    }

    /// How many sessions, transient objects, persistent objects and NV indexes the chip holds.
    package func handleCount() throws -> Int {
        try [0x01, 0x02, 0x03, 0x80, 0x81].reduce(0) { try $0 + #require(handles(ofType: $1)) }
    }

    /// Sets the lockout password, with TPM2_HierarchyChangeAuth.
    package func setLockoutPassword() throws {
        try sendAsLockout(0x129, [0, UInt8(Self.password.count)] + Self.password)
        lockoutPassword = Self.password
    }

    /// Sends TPM2_DictionaryAttackParameters.
    package func limitGuesses(tries: Int, recoverySeconds: Int) throws {
        try sendAsLockout(0x13a, Self.word(tries) + Self.word(recoverySeconds) + Self.word(0))
    }

    /// Sends TPM2_DictionaryAttackLockReset.
    package func clearLockout() throws { try sendAsLockout(0x139, []) }

    /// How many wrong tries the chip has counted: TPM_PT_LOCKOUT_COUNTER.
    package func wrongTries() throws -> Int {
        let reply = try #require(exchange(tag: 1, 0x17a, Self.word(6) + Self.word(0x20e) + Self.word(1)))
        return Int(reply[26])
    }

    private static func word(_ value: Int) -> [UInt8] { withUnsafeBytes(of: UInt32(value).bigEndian) { Array($0) } }

    /// Authorises a command for TPM_RH_LOCKOUT with a password session.
    private func sendAsLockout(_ code: Int, _ parameters: [UInt8]) throws {
        let session = Self.word(0x4000_0009) + [0, 0, 0, 0, UInt8(lockoutPassword.count)] + lockoutPassword
        let body = Self.word(0x4000_000a) + Self.word(session.count) + session + parameters
        try #require(exchange(tag: 2, code, body) != nil)
    }

    /// Sends TPM2_GetCapability for TPM_CAP_HANDLES.
    private func handles(ofType type: UInt8) -> Int? {
        exchange(tag: 1, 0x17a, Self.word(1) + [type, 0, 0, 0] + Self.word(64)).map { Int($0[18]) }
    }

    /// The reply, if it reports success.
    private func exchange(tag: UInt8, _ code: Int, _ body: [UInt8]) -> [UInt8]? {
        let connection = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        defer { close(connection) }
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: scratch["socket"].utf8.prefix(107)) }
        let connected = withUnsafeBytes(of: address) {
            connect(connection, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
        }
        let command: [UInt8] = [0x80, tag] + Self.word(10 + body.count) + Self.word(code) + body
        var reply = [UInt8](repeating: 0, count: 1024)
        guard connected == 0, send(connection, command, command.count, Int32(MSG_NOSIGNAL)) == command.count,
            read(connection, &reply, 1024) >= 19, reply[6..<10] == [0, 0, 0, 0]
        else { return nil }
        return reply
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsSoftwareTPM: Self { needs("swtpm", SoftwareTPM.isAvailable) }
}
