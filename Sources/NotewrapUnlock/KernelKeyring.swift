import CKeyutils
import Glibc
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSystem

/// A kernel keyring, which holds secrets out of swap and drops them on time with no process left running.
package struct KernelKeyring: Sendable {
    private let serial: key_serial_t

    package init(serial: Int32) { self.serial = serial }

    /// The keyring that `NOTEWRAP_KERNEL_KEYRING` numbers, or else the user's, which terminals and services share.
    package static func standard() throws -> KernelKeyring {
        guard let text = getenv("NOTEWRAP_KERNEL_KEYRING").map({ String(cString: $0) }), !text.isEmpty else {
            return KernelKeyring(serial: KEY_SPEC_USER_KEYRING)
        }
        guard let serial = Int32(text) else {
            throw KeyStoreError.invalidRequest(
                "NOTEWRAP_KERNEL_KEYRING must be a keyring's number. Correct or unset it.")
        }
        return KernelKeyring(serial: serial)
    }

    func store(_ secret: SecretBytes, as name: String, seconds: UInt32) throws {
        // The key starts in this thread's keyring. There it is possessed, as changing it requires, and nobody can
        // find it before it has its time limit.
        let key = try secret.withUnsafeBytes { bytes in
            try systemCall("add a key") {
                add_key("user", name, bytes.baseAddress, bytes.count, KEY_SPEC_THREAD_KEYRING)
            }
        }
        defer { keyctl_unlink(key, KEY_SPEC_THREAD_KEYRING) }
        try systemCall("limit a key's time") { keyctl_set_timeout(key, seconds) }
        // A service's session need not link to the user's keyring, so possession cannot be relied on later.
        let permissions = KEY_POS_ALL | KEY_USR_VIEW | KEY_USR_READ | KEY_USR_SEARCH
        try systemCall("share a key") { keyctl_setperm(key, key_perm_t(permissions)) }
        try systemCall("share a key") { keyctl_link(key, serial) }
    }

    func contains(_ name: String) -> Bool { find(name) != nil }

    func secret(_ name: String, count: Int) -> SecretBytes? {
        guard let key = find(name) else { return nil }
        var size = 0
        let secret = SecretBytes(count: count) {
            size = keyctl_read(key, $0.baseAddress?.assumingMemoryBound(to: CChar.self), count)
        }
        return size == count ? secret : nil
    }

    func remove(_ name: String) throws {
        guard let key = find(name) else { return }
        try unless(ENOKEY, EKEYEXPIRED, EKEYREVOKED) { try systemCall("remove a key") { keyctl_invalidate(key) } }
    }

    private func find(_ name: String) -> key_serial_t? {
        let key = keyctl_search(serial, "user", name, 0)
        return key > 0 ? key_serial_t(exactly: key) : nil
    }
}
