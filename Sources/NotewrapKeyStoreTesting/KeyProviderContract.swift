import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// Checks that a `StorageKeyProvider` keeps the promises that a vault relies on. It works in any test framework.
///
/// ```swift
/// @Test(arguments: KeyProviderContract.Rule.allCases) func keeps(rule: KeyProviderContract.Rule) async throws {
///     try await KeyProviderContract { try MyProvider(namespace: $0) }.check(rule)
/// }
/// ```
///
/// Each check uses new random namespaces, and erases them afterwards if the provider is an `ErasableKeyProvider`.
public struct KeyProviderContract: Sendable {
    /// One promise. Later versions may add more.
    @nonexhaustive public enum Rule: String, CaseIterable, Sendable {
        /// No call but `loadOrCreateKey` makes a first key, and that one has the ID 1.
        case onlyLoadOrCreateMakesTheFirstKey
        /// Further keys are new, are listed, and can be removed, all but the last.
        case keysAreAddedAndRemovedOneByOne
        /// Namespaces share no keys, and erasing one spares the others.
        case namespacesAreApart
        /// A namespace outside 1 to 64 characters of `A-Za-z0-9._-` is an invalid request.
        case invalidNamespacesAreRefused
        /// Sixteen callers at once get the same first key.
        case racingCallersCreateOneKey
        /// A new provider for the namespace has the same keys. It is not checked unless `isPersistent`.
        case keysOutliveTheProvider
        /// A key that was stored stays, although its creator is cancelled.
        case keyStoredBeforeACancellationIsFound
        /// A store that is out of reach throws, and never looks empty. It is checked only with `whileUnavailable`.
        case failingToLoadNeverCreates
        /// Printing the provider shows no key.
        case keysAreNeverPrinted
    }

    /// A promise that the provider broke. It never holds key bytes.
    public struct Violation: Error, Sendable, Equatable, CustomStringConvertible {
        /// The rule that was being checked.
        public let rule: Rule
        /// What should have been so.
        public let expectation: String

        public var description: String { "The provider breaks \(rule.rawValue): \(expectation)." }
    }

    /// Makes a provider for a namespace, as the app would at its start.
    public typealias Maker = @Sendable (_ namespace: String) async throws -> any StorageKeyProvider
    /// Locks or disconnects the store behind a provider, runs `body`, and brings the store back.
    public typealias Outage =
        @Sendable (_ provider: any StorageKeyProvider, _ body: @Sendable () async throws -> Void) async throws -> Void

    let isPersistent: Bool
    let outage: Outage?
    let make: Maker

    /// - Parameters:
    ///   - isPersistent: Pass false for a provider whose keys end with the object.
    ///   - whileUnavailable: Give it if the store can fail. Making a key then would lose all that the old one sealed.
    public init(isPersistent: Bool = true, whileUnavailable: Outage? = nil, make: @escaping Maker) {
        self.isPersistent = isPersistent
        outage = whileUnavailable
        self.make = make
    }

    /// Checks every rule, and stops at the first that is broken.
    public func checkAll() async throws { for rule in Rule.allCases { try await check(rule) } }

    /// - Throws: ``Violation``, or what the provider threw where it should have worked.
    public func check(_ rule: Rule) async throws {
        let first = try await make(Self.newNamespace())
        let second = try await make(Self.newNamespace())
        var failure: (any Error)?
        do {
            try await RuleCheck(rule: rule, contract: self, provider: first, neighbour: second).run()
        } catch {
            failure = error
        }
        for provider in [first, second] { try? await (provider as? any ErasableKeyProvider)?.eraseNamespace() }
        if let failure { throw failure }
    }

    private static func newNamespace() -> String { "contract.Test_" + SystemRandom().bytes(8).hex + "-1" }
}
