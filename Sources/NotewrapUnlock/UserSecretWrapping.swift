import Glibc
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Wraps keys under a `UserSecret`, and asks as seldom as it may.
///
/// An answer is held in this object, or after `unlock` in the kernel alone, so that it really ends on time. `lock`
/// reaches other processes' objects by writing a new random mark in a file.
final class UserSecretWrapping: KeyWrapping {
    /// Set during `unlock`: being unlocked must not be enough to stay unlocked for longer.
    @TaskLocal private static var ignoresKernel: Bool = false

    private let secret: any UserSecret
    private let directory: String
    private let markName: Bytes
    private let keyring: KernelKeyring
    private let kernelName: String
    private let answer: Mutex<(key: SecretKey<Wrapping>, mark: Bytes?)?> = Mutex(nil)
    private let isAsking: Atomic<Bool> = Atomic(false)

    init(_ secret: any UserSecret, directory: String, namespace: String, keyring: KernelKeyring) {
        self.secret = secret
        self.directory = directory
        self.keyring = keyring
        markName = Bytes("\(namespace).locked".utf8)
        kernelName = "notewrap:\(Digest(of: labelled("unlock", [Bytes(resolvedPath(directory).utf8), markName])))"
    }

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) async throws -> Bytes {
        if let sibling {
            let recipe = try UserSecretEntry(decoding: sibling.wrapped).recipe
            let wrappingKey = try await open(sibling.wrapped, binding: sibling.binding).wrappingKey
            return try UserSecretEntry(recipe: recipe, sealed: wrappingKey.wrap(key, binding: binding)).encoded
        }
        let (recipe, wrappingKey) = try await secret.enrol()
        hold(wrappingKey)
        return try UserSecretEntry(recipe: recipe, sealed: wrappingKey.wrap(key, binding: binding)).encoded
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) async throws -> SecretKey<StorageKey> {
        try await open(wrapped, binding: binding).key
    }

    var isUnlocked: Bool { heldKey != nil || keyring.contains(kernelName) }

    func unlock(_ file: KeyFile, for duration: Duration) async throws {
        guard duration >= .seconds(1), duration <= .seconds(365 * 86_400) else {
            throw KeyStoreError.invalidRequest("A key store can be unlocked for 1 second to 365 days.")
        }
        try await Self.$ignoresKernel.withValue(true) { try await file.verify() }
        guard let key = heldKey else {
            throw KeyStoreError.keyUnavailable("The key store was locked meanwhile. Unlock it again.")
        }
        do {
            try keyring.store(key.secret, as: kernelName, seconds: UInt32(duration.components.seconds))
        } catch let error as SystemError {
            throw KeyStoreError.keyUnavailable(
                "The kernel keyring cannot hold the key (\(error)), as is usual in a container. "
                    + "Give the passphrase, PIN or passkey each time instead.")
        }
        answer.withLock { $0 = nil }
    }

    func lock() async throws {
        try await forget { [markName] folder in
            let mark = Bytes(SystemRandom().bytes(16).hex.utf8)
            try folder.replace(markName, with: mark, via: markName + [.dot] + mark)
        }
    }

    func erase() async throws { try await forget { [markName] in try $0.remove(markName) } }

    private func forget(_ changeMark: @escaping @Sendable (Directory) throws -> Void) async throws {
        answer.withLock { $0 = nil }
        do {
            try keyring.remove(kernelName)
            try await offload { [directory] in try unless(ENOENT) { try changeMark(Directory(path: directory)) } ?? () }
        } catch let error as SystemError {
            throw KeyStoreError.keyUnavailable(
                "Locking failed (\(error)). End the processes that use this key store instead.")
        }
    }

    private func open(
        _ wrapped: Bytes, binding: Bytes
    ) async throws -> (key: SecretKey<StorageKey>, wrappingKey: SecretKey<Wrapping>) {
        let entry = try UserSecretEntry(decoding: wrapped)
        // Callers take turns, so that one answer serves all who wait. The wait is as long as the prompt.
        while isAsking.exchange(true, ordering: .acquiring) { try await Task.sleep(for: .milliseconds(5)) }
        defer { isAsking.store(false, ordering: .releasing) }
        let shared = Self.ignoresKernel ? nil : keyring.secret(kernelName, count: 32)
        for known in [try shared.map(SecretKey<Wrapping>.init), heldKey] {
            if let known, let key = try? known.unwrap(entry.sealed, binding: binding) { return (key, known) }
        }
        let (wrappingKey, refusal) = try await secret.key(from: entry.recipe)
        do {
            let key = try wrappingKey.unwrap(entry.sealed, binding: binding)
            hold(wrappingKey)
            return (key, wrappingKey)
        } catch CryptoError.wrongKey {
            throw refusal
        }
    }

    private func hold(_ key: SecretKey<Wrapping>) { answer.withLock { $0 = (key, mark) } }

    private var heldKey: SecretKey<Wrapping>? {
        answer.withLock { answer in
            if answer != nil, answer?.mark != mark { answer = nil }
            return answer?.key
        }
    }

    private var mark: Bytes? { try? Directory(path: directory).open(markName).read(upTo: 32) }
}
