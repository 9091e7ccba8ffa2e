import FoundationEssentials
import NotewrapKeyStore

/// A key file that a `UserSecret` opens: all of a lockable provider but for the way to ask its user.
package struct UserSecretStore: Sendable {
    package let file: KeyFile
    private let wrapping: UserSecretWrapping

    package init(_ secret: any UserSecret, directory: URL?, provider: String, namespace: String, keyring: KernelKeyring)
        throws
    {
        wrapping = UserSecretWrapping(
            secret, directory: try KeyFile.directory(directory), namespace: namespace, keyring: keyring)
        file = try KeyFile(directory: directory, provider: provider, namespace: namespace, wrapping: wrapping)
    }

    package var isUnlocked: Bool { wrapping.isUnlocked }

    package func unlock(for duration: Duration) async throws { try await wrapping.unlock(file, for: duration) }

    package func lock() async throws { try await wrapping.lock() }

    package func erase() async throws {
        try await file.erase()
        try await wrapping.erase()
    }
}
