import Foundation
import Testing

/// A running swtpm on a Unix socket, with no resource manager to tidy up after its callers. Its calls block.
package final class SoftwareTPM: @unchecked Sendable {
    package static let isAvailable: Bool = Subprocess.exists("swtpm")

    private let scratch: Scratch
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

    /// Sends TPM2_GetCapability for TPM_CAP_HANDLES.
    private func handles(ofType type: UInt8) -> Int? {
        let connection = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        defer { close(connection) }
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: scratch["socket"].utf8.prefix(107)) }
        let connected = withUnsafeBytes(of: address) {
            connect(connection, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
        }
        let command: [UInt8] = [0x80, 1, 0, 0, 0, 22, 0, 0, 1, 0x7a, 0, 0, 0, 1, type, 0, 0, 0, 0, 0, 0, 64]
        var reply = [UInt8](repeating: 0, count: 1024)
        guard connected == 0, send(connection, command, command.count, Int32(MSG_NOSIGNAL)) == command.count,
            read(connection, &reply, 1024) >= 19, reply[6..<10] == [0, 0, 0, 0]
        else { return nil }
        return Int(reply[18])
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsSoftwareTPM: Self { needs("swtpm", SoftwareTPM.isAvailable) }
}
