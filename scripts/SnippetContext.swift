// What the manual's snippets leave to the app. check_example.py compiles them with this, and never runs them.
import FoundationEssentials
import Notewrap

private func appsOwn<Value>() -> Value { fatalError("The snippets are only compiled.") }

final class AppsBuffer {
    var text: String = ""
    var cursor: Int = 0
    var onChange: () -> Void = {}

    func replace(_ range: Range<Int>, with text: String) {}
}

var vault: Vault { appsOwn() }
var relayURL: URL { appsOwn() }
var stateDirectory: URL { appsOwn() }
var dataDirectory: URL { appsOwn() }
var recording: URL { appsOwn() }
var password: String { appsOwn() }
var invite: String { appsOwn() }
var noteID: Note.ID { appsOwn() }
var session: EditingSession { appsOwn() }
var buffer: AppsBuffer { appsOwn() }
var key: Data { appsOwn() }
var token: Data { appsOwn() }
var freshRandomID: Data { appsOwn() }

func show(_ value: Any) {}
func askUser(base: Data?, note: Data?, copy: Data) async -> Data { appsOwn() }
func userAccepts(_ fingerprint: String) async -> Bool { appsOwn() }
func upload(_ record: Data) {}
func download() -> Data { appsOwn() }
func askForPIN(_ triesLeft: Int) async -> String { appsOwn() }
func accessToken(forcingRefresh: Bool) async throws -> String { appsOwn() }
