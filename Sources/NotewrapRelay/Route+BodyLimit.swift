import NotewrapCrypto
import NotewrapProtocol

extension Route {
    /// The most that a request's body may hold. Only the routes that carry a member's data get a whole message.
    package var bodyLimit: Int {
        switch self {
        case .health: 0
        case .challenge, .readLog, .usage, .offerPairing: 256
        case .answerPairing: 1024
        case .login, .deleteAccount: 4096
        case .signUp, .appendDeletion: 131_072
        case .missingBlobs, .downloadBlobs: Limits.blobsInList * Digest.byteCount + 8
        case .append, .refill, .uploadBlobs: Limits.message
        }
    }
}
