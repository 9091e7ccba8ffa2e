import NotewrapCrypto
import NotewrapSystem

/// Why a sealed file, sealed data or a named secret could not be used. Trouble with its key is a ``KeyStoreError``.
@nonexhaustive public enum SealedDataError: Error, Sendable, Equatable, CustomStringConvertible {
    /// There is no such file.
    case notFound(String)
    /// The data was altered, cut short or extended, or was sealed under another name or key.
    case notAuthentic(String)
    /// The file system refused. What was stored before is intact.
    case fileSystem(String)
    /// A newer version of Notewrap sealed it. It is neither read nor replaced.
    case newerFormat(String)

    public var description: String {
        switch self {
        case .notFound(let message), .notAuthentic(let message), .fileSystem(let message), .newerFormat(let message):
            message
        }
    }

    static func translating<Value>(_ body: () async throws -> Value) async throws -> Value {
        do {
            return try await body()
        } catch let error as SystemError {
            throw fileSystem("Cannot \(error.action): \(error.reason). Check the path, its permissions and the disk.")
        } catch let error as CryptoError {
            throw KeyStoreError(error)
        }
    }
}
