import Foundation
import NotewrapTestSupport
import Testing

/// The real programs of the first release, as `scripts/build_first_release` leaves them.
enum FirstRelease {
    private static let folder = URL(filePath: #filePath).deletingLastPathComponent()
        .appending(path: "../../.build/first-release/bin").path

    static let client = folder + "/notewrap"
    static let relay = folder + "/notewrap-relay"
}

extension Trait where Self == ConditionTrait {
    static var needsFirstRelease: Self { needs("scripts/build_first_release", access(FirstRelease.client, X_OK) == 0) }
}

extension Device {
    /// The same state and folder, with the program of the first release.
    var old: Device {
        var device = self
        device.program = FirstRelease.client
        return device
    }
}

extension RelayProcess {
    func upgrade() throws { try whileStopped { program = Subprocess.product("notewrap-relay") } }
}
