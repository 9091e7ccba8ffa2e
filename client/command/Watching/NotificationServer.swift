import CGio
import NotewrapCommandLine
import NotewrapKeyStore

nonisolated(unsafe) private let gio: nw_gio = nw_gio_load()

/// The desktop's notification server, on the session bus.
struct NotificationServer: Sendable {
    /// GLib lets any thread cancel.
    private final class Canceller: @unchecked Sendable {
        let pointer: UnsafeMutablePointer<GCancellable>? = gio.g_cancellable_new()

        deinit { gio.g_object_unref(pointer) }
    }

    /// Each of the two calls has five seconds of its own. This is for a bus that hangs.
    private static let secondsToAnswer: Int = 15

    private let address: String

    /// Nil with no session bus, or no GLib. GLib's own search for a bus would start one.
    init?() {
        let given: String? = environmentValue("DBUS_SESSION_BUS_ADDRESS")
        let socket: String? = environmentValue("XDG_RUNTIME_DIR").map { $0 + "/bus" }
        guard given ?? socket != nil, gio.failure == nil, let address = given ?? socket.flatMap(Self.address) else {
            return nil
        }
        self.address = address
    }

    /// Shows both as the text that they are. False if no server was there, so that another try could not repeat it.
    func show(summary: String, body: String) async -> Bool {
        let canceller: Canceller = Canceller()
        let escaped: String = Self.escapingMarkup(body)
        let wasHeard: Bool? = try? await offload(seconds: Self.secondsToAnswer) {
            nw_notify(gio, address, summary, body, escaped, canceller.pointer) != 0
        } giveUp: {
            gio.g_cancellable_cancel(canceller.pointer)
            return .keyUnavailable("The desktop did not answer.")
        }
        return wasHeard == true
    }

    private static func address(ofSocket path: String) -> String? {
        guard let escaped = gio.g_dbus_address_escape_value(path) else { return nil }
        defer { gio.g_free(escaped) }
        return "unix:path=" + String(cString: escaped)
    }

    /// By scalars, since a combining mark would hide a bracket from a search for the character.
    private static func escapingMarkup(_ text: String) -> String {
        let entities: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;"]
        return text.unicodeScalars.map { entities[$0] ?? String($0) }.joined()
    }
}
