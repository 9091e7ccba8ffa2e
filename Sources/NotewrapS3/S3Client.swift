import Glibc
import NotewrapRelay
import NotewrapSupport
import Synchronization

/// Sends requests to one bucket, and again where Amazon's documentation says to.
package final class S3Client: Sendable {
    package struct Settings: Sendable {
        package let address: S3Address
        let keys: S3Keys
        /// PEM, in place of libcurl's own file of authorities.
        package var authoritiesFile: String?
        /// For one request, with all its tries. A device waits 20 s for a silent relay.
        package var patience: Duration = .seconds(15)

        package init(address: S3Address, keys: S3Keys) {
            self.address = address
            self.keys = keys
        }
    }

    /// An answer that claims success, and is not what was asked for.
    struct WrongAnswer: Error {
        let reason: String
    }

    private static let tries: Int = 4
    private static let firstPauseMicroseconds: UInt32 = 200_000
    private static let idleLimit: Int = 32
    /// These may come with any status, 200 among them.
    private static let passingCodes: Set<String> = [
        "InternalError", "SlowDown", "ServiceUnavailable", "RequestTimeout", "OperationAborted", "BadDigest",
        "XAmzContentSHA256Mismatch", "IncompleteBody",
    ]

    let settings: Settings
    private let idle: Mutex<[S3Connection]> = Mutex([])

    init(_ settings: Settings) { self.settings = settings }

    /// Nil if there is no such key.
    ///
    /// - Parameter read: Takes the body of a success. It throws `WrongAnswer` to have the request sent again.
    func send<Value>(_ request: S3Request, read: (Bytes) throws(WrongAnswer) -> Value) throws -> Value? {
        let connection: S3Connection = try idle.withLock { $0.popLast() } ?? S3Connection(settings)
        defer { idle.withLock { if $0.count < Self.idleLimit { $0.append(connection) } } }
        let deadline: ContinuousClock.Instant = .now + settings.patience
        var reason: String = ""
        for number in 0..<Self.tries {
            // The pause is random, so that replicas which were slowed down together do not return together.
            if number > 0 { usleep(.random(in: 0...Self.firstPauseMicroseconds << (number - 1))) }
            guard number == 0 || .now < deadline else { break }
            do {
                let time: Duration = min(deadline - .now, settings.patience * 2 / 3)
                return try interpret(connection.send(request, within: time), read)
            } catch let failure as S3Connection.Failure {
                reason = failure.reason
                if failure.isLasting { break }
            }
        }
        throw BlobStoreError("cannot use \(settings.address) at \(settings.address.bucketURL): \(reason).")
    }

    private func interpret<Value>(_ response: S3Response, _ read: (Bytes) throws(WrongAnswer) -> Value) throws -> Value?
    {
        var reason: String = "it answered \(response.status)"
        let isSuccess: Bool = [200, 204].contains(response.status)
        if isSuccess {
            // A blob may look like anything, an error too. So this comes first.
            do { return try read(response.body) } catch { reason = error.reason }
        }
        let code: String? = errorCode(in: response.body)
        if code == "NoSuchKey", response.status == 404 { return nil }
        if let code { reason = "it answered \(response.status) \(code)" }
        let isPassing: Bool =
            isSuccess || [408, 429, 500, 502, 503, 504].contains(response.status)
            || code.map(Self.passingCodes.contains) == true
        let advice: String? = isPassing ? nil : Self.advice(for: code, status: response.status)
        throw S3Connection.Failure(reason: reason + (advice.map { ". " + $0 } ?? ""), isLasting: !isPassing)
    }

    /// Nothing else of an error is shown, since stores quote the key and the signed request in theirs.
    private func errorCode(in body: Bytes) -> String? {
        guard let code = S3Document(body, root: "Error")?.values(of: "Code").first, code.utf8.count <= 64,
            code.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber) }), !settings.keys.areQuoted(by: code)
        else { return nil }
        return code
    }

    private static func advice(for code: String?, status: Int) -> String {
        switch (code, status) {
        case ("NoSuchBucket", _): "Check the bucket's name, or create it"
        case ("InvalidAccessKeyId", _): "Check AWS_ACCESS_KEY_ID"
        case ("SignatureDoesNotMatch", _): "Check AWS_SECRET_ACCESS_KEY"
        case ("ExpiredToken", _), ("InvalidToken", _): "Restart with a current AWS_SESSION_TOKEN"
        case ("RequestTimeTooSkewed", _): "Set this machine's clock"
        case ("AuthorizationHeaderMalformed", _), (_, 301), (_, 307): "Set AWS_REGION to the bucket's region"
        case (_, 403): "Check the keys, and that they may list the bucket, and get, put and delete its objects"
        default: "Check --s3-endpoint"
        }
    }
}
