import Foundation
import Testing

/// KeePassXC as the Secret Service on a D-Bus of its own, with an open database and no screen. Its calls block.
package final class KeePassXC: @unchecked Sendable {
    package static let isAvailable: Bool = ["keepassxc", "keepassxc-cli", "dbus-daemon", "dbus-send"]
        .allSatisfy(Subprocess.exists)

    /// One group, which the Secret Service exposes.
    private static let database: String = """
        <KeePassFile><Meta><CustomData><Item><Key>FDO_SECRETS_EXPOSED_GROUP</Key>
        <Value>{01010101-0101-0101-0101-010101010101}</Value></Item></CustomData></Meta>
        <Root><Group><UUID>AQEBAQEBAQEBAQEBAQEBAQ==</UUID><Name>Root</Name></Group></Root></KeePassFile>
        """

    private let scratch: Scratch
    private let bus: Subprocess
    private var program: Subprocess?

    package init(confirmsAccess: Bool) throws {
        scratch = try Scratch()
        let configuration = """
            <busconfig><type>session</type><listen>unix:path=\(scratch["bus"])</listen><policy context="default">
            <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>
            """
        let path = try scratch.write("bus.conf", configuration)
        bus = try Subprocess(["dbus-daemon", "--nofork", "--print-address", "--config-file=" + path])
        try eventually("the bus listens") { !bus.output.isEmpty }
        let source = try scratch.write("keys.xml", Self.database)
        try Subprocess.run(
            ["keepassxc-cli", "import", "--set-password", "--decryption-time", "100", source, scratch["keys.kdbx"]],
            input: Array("login\nlogin\n".utf8), environment: ownEnvironment
        ).checked()
        try start(confirmsAccess: confirmsAccess)
    }

    deinit {
        program?.stop(SIGKILL)
        bus.stop(SIGKILL)
    }

    /// What a process needs in order to use this service and no other.
    package var environment: [String: String] { ["DBUS_SESSION_BUS_ADDRESS": "unix:path=" + scratch["bus"]] }

    /// Starts the program afresh, with the items that it has saved.
    package func start(confirmsAccess: Bool) throws {
        program?.stop(SIGKILL)
        try eventually("KeePassXC leaves the bus") { try !isOpen }
        let settings = """
            [General]
            SingleInstance=false
            UpdateCheckMessageShown=true
            [GUI]
            CheckForUpdates=false
            [FdoSecrets]
            Enabled=true
            ShowNotification=false
            ConfirmAccessItem=\(confirmsAccess)
            """
        program = try Subprocess(
            ["keepassxc", "--config", try scratch.write("settings.ini", settings), "--pw-stdin", scratch["keys.kdbx"]],
            input: Array("login\n".utf8), environment: ownEnvironment)
        try eventually("KeePassXC opens its database") { try isOpen }
    }

    /// Whether the database's file has an entry with this in its title. Changes are saved a moment after they are made.
    package func hasSaved(_ title: String) throws -> Bool {
        try Subprocess.run(
            ["keepassxc-cli", "ls", scratch["keys.kdbx"]], input: Array("login\n".utf8), environment: ownEnvironment
        ).text.contains(title)
    }

    package func savedSecret(titled title: String) throws -> String {
        try Subprocess.run(
            ["keepassxc-cli", "show", "--attributes", "Password", scratch["keys.kdbx"], title],
            input: Array("login\n".utf8), environment: ownEnvironment
        ).checked().text.trimmingCharacters(in: .newlines)
    }

    /// The passwords in the database's file, with those in its recycle bin and its entries' histories.
    package func savedSecrets() throws -> Set<String> {
        let export = try Subprocess.run(
            ["keepassxc-cli", "export", scratch["keys.kdbx"]], input: Array("login\n".utf8), environment: ownEnvironment
        ).checked()
        return Set(export.text.matches(of: #/<Key>Password</Key>\s*<Value[^>]*>([^<]+)</#).map { String($0.1) })
    }

    private var isOpen: Bool {
        get throws {
            let call = [
                "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default",
                "org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Locked",
            ]
            return try Subprocess.run(["dbus-send", "--session", "--print-reply"] + call, environment: environment)
                .text.contains("boolean false")
        }
    }

    private var ownEnvironment: [String: String] {
        let places = ["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"].map {
            ($0, scratch.path)
        }
        let rest = [("QT_QPA_PLATFORM", "offscreen"), ("DBUS_SYSTEM_BUS_ADDRESS", "disabled:")]
        return environment.merging(places + rest) { $1 }
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsKeePassXC: Self { needs("keepassxc and dbus", KeePassXC.isAvailable) }
}
