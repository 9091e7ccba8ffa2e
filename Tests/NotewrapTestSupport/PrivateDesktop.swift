import Foundation
import Testing

/// A session bus of its own, on which `Tests/Support/notification_server.py` can be started. Its calls block.
package final class PrivateDesktop {
    package static let isAvailable: Bool =
        Subprocess.exists("dbus-daemon") && (try? Subprocess.run([python, "-c", "import gi"]))?.status == 0

    private static let python: String = "/usr/bin/python3"
    private static let program: String =
        URL(filePath: #filePath).deletingLastPathComponent().path + "/../Support/notification_server.py"

    private let scratch: Scratch
    private let bus: Subprocess
    private var server: Subprocess?

    package init() throws {
        scratch = try Scratch()
        let configuration: String = """
            <busconfig><type>session</type><listen>unix:path=\(scratch["bus"])</listen><policy context="default">
            <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>
            """
        let path: String = try scratch.write("bus.conf", configuration)
        bus = try Subprocess(["dbus-daemon", "--nofork", "--print-address", "--config-file=" + path])
        try eventually("the bus listens") { !bus.output.isEmpty }
    }

    /// What a process needs in order to use this bus and no other.
    package var environment: [String: String] { ["DBUS_SESSION_BUS_ADDRESS": "unix:path=" + scratch["bus"]] }

    /// The same, for a process that must find the bus by its usual place.
    package var runtimeEnvironment: [String: String] {
        ["DBUS_SESSION_BUS_ADDRESS": "", "XDG_RUNTIME_DIR": scratch.path]
    }

    package func startServer(readsMarkup: Bool = true) throws {
        let process: Subprocess = try Subprocess(
            [Self.python, "-B", Self.program] + (readsMarkup ? ["body-markup"] : []), environment: environment)
        server = process
        try eventually("the notification server is on the bus") {
            process.output.contains("ready") || !process.isRunning
        }
        try #require(process.isRunning, "\(process.errors)")
    }

    /// All that the server has been sent, oldest first.
    package var notifications: [(summary: String, body: String)] {
        (server?.output ?? "").split(separator: "\n").compactMap { line in
            guard let json = try? Parsed(Array(line.utf8)) else { return nil }
            return (json["summary"].string ?? "", json["body"].string ?? "")
        }
    }

    /// Waits until there are this many, and gives the last of them.
    @discardableResult
    package func notification(_ count: Int, sourceLocation: SourceLocation = #_sourceLocation) throws -> (
        summary: String, body: String
    ) {
        try eventually("notification \(count) arrives", sourceLocation: sourceLocation) { notifications.count >= count }
        return notifications[count - 1]
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsDesktop: Self { needs("dbus and python3-gi", PrivateDesktop.isAvailable) }
}
