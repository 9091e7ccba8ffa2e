import Foundation
import NotewrapTestSupport
import Testing

@Test(arguments: ["data", "link"]) func secondRelayOnOneDirectoryIsRefused(name: String) throws {
    let storage = try Storage(.sqlite)
    let first = try Serving(storage)
    try FileManager.default.createSymbolicLink(atPath: storage.scratch["link"], withDestinationPath: "data")
    let second = try Subprocess([
        Subprocess.product("notewrap-relay"), "serve", "--listen", "127.0.0.1:0", "--data", storage.scratch[name],
    ])
    try eventually("it listens or ends") { second.errors.contains("listening on") || !second.isRunning }
    try #require(!second.isRunning)
    #expect(try second.wait().status == 1)
    #expect(second.errors.contains("Another relay is serving"))

    let ada = try Owner(at: first.endpoint)
    try storage.run("account", "list").checked()
    first.process.stop(SIGKILL)
    let heir = try Serving(storage)
    ada.relay = heir.endpoint
    try withExtendedLifetime(heir) { _ = try ada.logIn(as: ada.laptop).checked() }
}
