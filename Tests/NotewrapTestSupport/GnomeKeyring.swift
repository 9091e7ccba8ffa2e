import Foundation
import Testing

/// gnome-keyring on a D-Bus of its own, with an unlocked login keyring. Its calls block.
///
/// The bus starts no service by itself, so nothing can show a dialog or outlive this object.
package final class GnomeKeyring: @unchecked Sendable {
    package static let isAvailable: Bool = ["gnome-keyring-daemon", "dbus-daemon", "dbus-send"]
        .allSatisfy(Subprocess.exists)

    private static let login: String = "/org/freedesktop/secrets/collection/login"

    private let scratch: Scratch
    private let bus: Subprocess
    private var daemon: Subprocess?

    package init() throws {
        scratch = try Scratch()
        let configuration = """
            <busconfig><type>session</type><listen>unix:path=\(scratch["bus"])</listen><policy context="default">
            <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>
            """
        let path = try scratch.write("bus.conf", configuration)
        bus = try Subprocess(["dbus-daemon", "--nofork", "--print-address", "--config-file=" + path])
        try eventually("the bus listens") { !bus.output.isEmpty }
        try start()
    }

    deinit {
        daemon?.stop(SIGKILL)
        bus.stop(SIGKILL)
    }

    /// What a process needs in order to use this keyring and no other.
    package var environment: [String: String] { ["DBUS_SESSION_BUS_ADDRESS": "unix:path=" + scratch["bus"]] }

    /// Starts the service afresh, unlocked, with the items that it had.
    package func start() throws {
        try stop()
        let own = ["HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "GNOME_KEYRING_CONTROL"].map { ($0, scratch.path) }
        daemon = try Subprocess(
            ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"], input: Array("login".utf8),
            environment: environment.merging(own + [("DBUS_SYSTEM_BUS_ADDRESS", "disabled:")]) { $1 })
        try eventually("the keyring answers") {
            try service("ReadAlias", "string:default").text.contains(Self.login)
        }
    }

    /// Leaves the bus running with no Secret Service on it.
    package func stop() throws {
        guard daemon?.stop(SIGKILL) != nil else { return }
        daemon = nil
        try eventually("the keyring leaves the bus") { try service("ReadAlias", "string:default").status != 0 }
    }

    /// Makes the service hang, until it is started again.
    package func freeze() { if let daemon { kill(daemon.id, SIGSTOP) } }

    package func lock() throws { try service("Lock", "array:objpath:" + Self.login).checked() }

    /// The D-Bus paths of Notewrap's items.
    package func items() throws -> [String] {
        try service("SearchItems", "dict:string:string:application,notewrap").checked().text
            .split(separator: "\"").filter { $0.hasPrefix(Self.login) }.map(String.init)
    }

    /// Deletes Notewrap's items, and returns a function that restores the keyring from a backup.
    @discardableResult
    package func deleteItems() throws -> () throws -> Void {
        let backup = memory
        for item in try items() { try send(item, "Item.Delete", []).checked() }
        return { [self] in try restore(backup) }
    }

    /// The login keyring's file.
    package var memory: [UInt8] { scratch.bytes("keyrings/login.keyring") ?? [] }

    package func restore(_ memory: [UInt8]) throws {
        try stop()
        try scratch.write("keyrings/login.keyring", memory)
        try start()
    }

    @discardableResult
    private func service(_ method: String, _ argument: String) throws -> Subprocess.Result {
        try send("/org/freedesktop/secrets", "Service." + method, [argument])
    }

    private func send(_ path: String, _ method: String, _ arguments: [String]) throws -> Subprocess.Result {
        let call = ["--dest=org.freedesktop.secrets", path, "org.freedesktop.Secret." + method] + arguments
        return try Subprocess.run(["dbus-send", "--session", "--print-reply"] + call, environment: environment)
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsGnomeKeyring: Self { needs("gnome-keyring and dbus", GnomeKeyring.isAvailable) }
}
