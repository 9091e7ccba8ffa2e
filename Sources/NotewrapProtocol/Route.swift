/// The relay's routes. All but `health` take a POST of one binary message, and answer with one.
package enum Route: String, CaseIterable, Sendable {
    case health = "/healthz"
    case signUp = "/v1/signup"
    case challenge = "/v1/login/challenge"
    case login = "/v1/login"
    case readLog = "/v1/log/read"
    case append = "/v1/log/append"
    case missingBlobs = "/v1/blobs/missing"
    case uploadBlobs = "/v1/blobs/upload"
    case downloadBlobs = "/v1/blobs/download"
    case appendDeletion = "/v1/log/append-deletion"
    case refill = "/v1/log/refill"
    case usage = "/v1/usage"
    case deleteAccount = "/v1/account/delete"
    case offerPairing = "/v1/pairing/offer"
    case answerPairing = "/v1/pairing/answer"

    /// Carries the relay's token when `Authorization` is meant for a proxy.
    package static let tokenHeader: String = "Notewrap-Token"
    /// Brings a `Usage` with an answer, so that a device learns it without asking.
    package static let usageHeader: String = "Notewrap-Usage"
    /// Tells a relay's answer from a captive portal's.
    package static let contentType: String = "application/vnd.notewrap"

    package var method: String { self == .health ? "GET" : "POST" }

    package var needsToken: Bool { ![.health, .signUp, .challenge, .login, .answerPairing].contains(self) }
}

/// Why the relay said no. It travels as `{"error": {"code", "message"}}`.
package struct Refusal: Error, Equatable, Sendable {
    package enum Code: String, Sendable {
        case malformed
        case upgradeRequired = "upgrade_required"
        case invalidEntry = "invalid_entry"
        case badToken = "bad_token"
        case badChallenge = "bad_challenge"
        case loginRefused = "login_refused"
        case wrongURL = "wrong_url"
        case inviteRequired = "invite_required"
        case fromWebPage = "from_web_page"
        case notFound = "not_found"
        case wrongMethod = "wrong_method"
        case accountExists = "account_exists"
        case headMoved = "head_moved"
        case missingBlobs = "missing_blobs"
        case tooLarge = "too_large"
        case quotaFull = "quota_full"
        case uploadOnly = "upload_only"
        case readOnly = "read_only"
        case rateLimited = "rate_limited"
        case unavailable
    }

    package let code: Code
    package let message: String
    /// The seconds after which the same request may succeed. It travels as `Retry-After`.
    package let retryAfter: Int?

    package init(_ code: Code, _ message: String, retryAfter: Int? = nil) {
        (self.code, self.message, self.retryAfter) = (code, message, retryAfter)
    }

    package var status: Int {
        switch code {
        case .malformed, .upgradeRequired, .invalidEntry: 400
        case .badToken, .badChallenge, .loginRefused: 401
        case .wrongURL, .inviteRequired, .fromWebPage, .quotaFull, .uploadOnly, .readOnly: 403
        case .notFound: 404
        case .wrongMethod: 405
        case .accountExists, .headMoved, .missingBlobs: 409
        case .tooLarge: 413
        case .rateLimited: 429
        case .unavailable: 503
        }
    }
}
