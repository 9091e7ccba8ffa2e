// What the manual's snippets leave to the app. check_example.py compiles them with this, and never runs them.
import FoundationEssentials
import Notewrap

private func appsOwn<Value>() -> Value { fatalError("The snippets are only compiled.") }

var vault: Vault { appsOwn() }
var relayURL: URL { appsOwn() }
var stateDirectory: URL { appsOwn() }
var dataDirectory: URL { appsOwn() }
var recording: URL { appsOwn() }
var password: String { appsOwn() }
var key: Data { appsOwn() }
var token: Data { appsOwn() }
var freshRandomID: Data { appsOwn() }

func show(_ value: Any) {}
func upload(_ record: Data) {}
func download() -> Data { appsOwn() }
func askForPIN(_ triesLeft: Int) async -> String { appsOwn() }
func accessToken(forcingRefresh: Bool) async throws -> String { appsOwn() }
