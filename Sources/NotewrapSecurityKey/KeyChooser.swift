import CFido2
import NotewrapKeys

/// Settles which attached key a ceremony uses.
struct KeyChooser: Sendable {
    private static let searchInterval: Duration = .milliseconds(250)
    /// udev grants access a moment after a key appears, so a new key gets this many more looks.
    private static let looksAtNewKey: Int = 8

    let search: @Sendable () -> [String]
    let notice: @Sendable (SecurityKeyAuthenticator.Notice) -> Void

    /// Empty if no key is attached. If some are and none will do, throws what is wrong with the first.
    func suitableKeys() async throws -> [SecurityKey] {
        var keys: [SecurityKey] = []
        var problem: PasskeyError?
        for path in search() {
            do {
                keys.append(try await SecurityKey(path: path))
            } catch let error as PasskeyError {
                problem = problem ?? error
            } catch let status as FidoStatus {
                problem = problem ?? status.explained
            }
        }
        if keys.isEmpty, let problem { throw problem }
        return keys
    }

    func choose(interaction: PasskeyInteraction) async throws -> SecurityKey {
        var keys = try await suitableKeys()
        if keys.isEmpty {
            guard interaction == .interactive else { throw PasskeyError.noKeyAttached }
            notice(.insertKey)
            keys = try await waitForKeys()
        }
        guard keys.count > 1 else { return keys[0] }
        notice(.chooseKey(count: keys.count))
        do {
            return try await firstTouched(of: keys)
        } catch let status as FidoStatus {
            throw status.explained
        }
    }

    /// The manager's timeout ends this wait, and the one for a touch, by cancelling the task.
    private func waitForKeys() async throws -> [SecurityKey] {
        var failures = 0
        while true {
            try await Task.sleep(for: Self.searchInterval)
            do {
                let keys = try await suitableKeys()
                if !keys.isEmpty { return keys }
            } catch {
                failures += 1
                if failures > Self.looksAtNewKey { throw error }
            }
        }
    }

    private func firstTouched(of keys: [SecurityKey]) async throws -> SecurityKey {
        var waiting = keys
        defer { for key in waiting { key.device.withdrawRequest() } }
        for key in keys { try await key.device.call { try check(libfido2.fido_dev_get_touch_begin($0)) } }
        while true {
            for (index, key) in waiting.enumerated() {
                let isTouched = try await key.device.call { device in
                    var touched: Int32 = 0
                    try check(libfido2.fido_dev_get_touch_status(device, &touched, 50))
                    return touched != 0
                }
                if isTouched { return waiting.remove(at: index) }
            }
            // An unplugged key reports "not touched" with no delay.
            try await Task.sleep(for: .milliseconds(10))
        }
    }
}
