import Foundation
import Testing

/// Chromium's DevTools protocol over two FIFOs: JSON messages, each ended by a NUL.
final class DevToolsPipe {
    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    private let commands: Int32
    private let replies: Int32
    private var received: [UInt8] = []
    private var lastID: Int = 0

    init(commands: String, replies: String) throws {
        try #require(mkfifo(commands, 0o600) == 0 && mkfifo(replies, 0o600) == 0)
        // Opening both ways neither waits for the other end nor raises SIGPIPE when that goes.
        self.commands = open(commands, O_RDWR | O_CLOEXEC | O_NONBLOCK)
        self.replies = open(replies, O_RDWR | O_CLOEXEC | O_NONBLOCK)
    }

    deinit {
        close(commands)
        close(replies)
    }

    /// Waits for the reply, passing over events. `checkAlive` throws if none can come.
    func call(
        _ method: String, _ parameters: [String: Any], session: String?, checkAlive: () throws -> Void
    ) throws -> [String: Any] {
        lastID += 1
        var command: [String: Any] = ["id": lastID, "method": method, "params": parameters]
        command["sessionId"] = session
        var unsent = try [UInt8](JSONSerialization.data(withJSONObject: command)) + [0]
        var reply: [String: Any]?
        try eventually("Chromium answers \(method)", seconds: 120) {
            try checkAlive()
            if !unsent.isEmpty { unsent.removeFirst(max(write(commands, unsent, unsent.count), 0)) }
            reply = try messages().first { $0["id"] as? Int == lastID }
            return reply != nil
        }
        if let error = reply?["error"] { throw Failure(description: "\(method): \(error)") }
        return reply?["result"] as? [String: Any] ?? [:]
    }

    private func messages() throws -> [[String: Any]] {
        var buffer = [UInt8](repeating: 0, count: 65536)
        while case let count = read(replies, &buffer, 65536), count > 0 { received += buffer[..<count] }
        guard let end = received.lastIndex(of: 0) else { return [] }
        defer { received.removeSubrange(...end) }
        return try received[..<end].split(separator: 0).compactMap {
            try JSONSerialization.jsonObject(with: Data($0)) as? [String: Any]
        }
    }
}
