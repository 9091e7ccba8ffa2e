import CKeyutils
import Foundation
import Testing

/// A kernel keyring apart from the user's own, which goes with this object.
package final class ScratchKeyring: Sendable {
    /// Containers usually forbid the system calls.
    package static let isAvailable: Bool = ScratchKeyring().serial > 0

    /// Below zero, and never a special keyring's number, if the kernel refused.
    package let serial: Int32
    private let released: DispatchSemaphore = DispatchSemaphore(value: 0)

    /// A keyring lives while something links to it, so a thread stays to hold it in its own.
    package init() {
        let made = DispatchSemaphore(value: 0)
        nonisolated(unsafe) var ring: Int32 = -1
        Thread.detachNewThread { [released] in
            ring = add_key("keyring", "notewrap-test", nil, 0, KEY_SPEC_THREAD_KEYRING)
            if ring > 0 { keyctl_setperm(ring, key_perm_t(KEY_POS_ALL | KEY_USR_ALL)) }
            made.signal()
            released.wait()
        }
        made.wait()
        serial = ring > 0 ? ring : .min
    }

    deinit { released.signal() }

    /// What a process needs in order to use this keyring and no other.
    package var environment: [String: String] { ["NOTEWRAP_KERNEL_KEYRING": String(serial)] }
}

extension Trait where Self == ConditionTrait {
    package static var needsKernelKeyring: Self { needs("the kernel keyring", ScratchKeyring.isAvailable) }
}
