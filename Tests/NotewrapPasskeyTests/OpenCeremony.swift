import Foundation
import NotewrapBrowser
import NotewrapKeys
import Testing

/// A browser ceremony that is waiting for its page. It is cancelled with this object.
final class OpenCeremony<Value: Sendable>: Sendable {
    let address: String
    let task: Task<Value, any Error>

    init(account: String? = nil, _ body: @escaping @Sendable (PasskeyManager) async throws -> Value) async throws {
        let addresses = Recorder<String>()
        let authenticator = BrowserAuthenticator(
            account: account, purpose: "The passkey protects your notes, and brings them back on a new device.",
            open: { addresses.add($0) }, announce: { _ in })
        let manager = PasskeyManager(
            profile: .notewrapBrowser, relyingPartyName: "Notewrap", authenticator: authenticator, timeout: patience)
        task = Task { try await body(manager) }
        try await until("the page is served") { !addresses.values.isEmpty }
        address = addresses.values[0]
    }

    deinit { task.cancel() }

    var port: Int { URL(string: address)?.port ?? 0 }
    var token: String { URL(string: address)?.fragment ?? "" }
}
