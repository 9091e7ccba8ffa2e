import CCurl
import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport

struct S3Request: Sendable {
    var method: String
    /// Within the bucket, with any query.
    var target: String
    var body: Blob?
}

struct S3Response {
    var status: Int
    var body: Bytes
}

/// One libcurl handle, which keeps its connection open and serves one thread at a time. libcurl does the signing.
final class S3Connection: @unchecked Sendable {
    /// No answer came.
    struct Failure: Error {
        let reason: String
        /// Trying again at once cannot help.
        let isLasting: Bool
    }

    nonisolated(unsafe) private static let curl: nw_curl = nw_curl_load()
    private static let isReady: Bool = curl.failure == nil && curl.curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK
    /// A page of 1,000 of the longest keys fits.
    private static let largestAnswer: Int = 4 << 20
    private static let connectSeconds: Int = 5
    private static let emptyHash: Digest = Digest(of: Bytes())

    private let handle: UnsafeMutableRawPointer
    private let settings: S3Client.Settings
    private let bucketURL: String
    private let isLoopback: Bool
    private var received: Bytes = []

    init(_ settings: S3Client.Settings) throws {
        guard Self.isReady, let handle = Self.curl.curl_easy_init() else {
            let reason: String = Self.curl.failure.map { String(cString: $0) } ?? "it did not start"
            throw BlobStoreError("S3 needs libcurl 7.88 or later (\(reason.printable)). Install it.")
        }
        self.handle = handle
        self.settings = settings
        bucketURL = settings.address.bucketURL
        isLoopback = settings.address.isLoopback
    }

    deinit { Self.curl.curl_easy_cleanup(handle) }

    func send(_ request: S3Request, within time: Duration) throws(Failure) -> S3Response {
        // An empty `Expect:` must not be among them: libcurl would sign a header that it leaves out.
        var fields: [String] = ["x-amz-content-sha256: \(request.body?.hash ?? Self.emptyHash)"]
        if let token = settings.keys.sessionToken { fields.append("x-amz-security-token: " + token) }
        if request.body != nil { fields.append("Content-Type: application/octet-stream") }
        let headers: UnsafeMutablePointer<curl_slist>? = fields.reduce(nil) { Self.curl.curl_slist_append($0, $1) }
        defer {
            Self.curl.curl_easy_reset(handle)
            Self.curl.curl_slist_free_all(headers)
            received = []
        }
        let code: CURLcode = (request.body?.data ?? []).withUnsafeBytes { body in
            var results: [CURLcode] = prepare(request, within: time)
            results.append(nw_curl_set_pointer(Self.curl, handle, CURLOPT_HTTPHEADER, headers))
            if request.body != nil {
                results.append(set(CURLOPT_POSTFIELDSIZE, body.count))
                results.append(nw_curl_set_pointer(Self.curl, handle, CURLOPT_POSTFIELDS, body.baseAddress))
            }
            return results.first { $0 != CURLE_OK } ?? Self.curl.curl_easy_perform(handle)
        }
        guard code == CURLE_OK else { throw Self.failure(code) }
        return S3Response(status: nw_curl_status(Self.curl, handle), body: received)
    }

    private func prepare(_ request: S3Request, within time: Duration) -> [CURLcode] {
        var results: [CURLcode] = [
            set(CURLOPT_URL, bucketURL + request.target),
            set(CURLOPT_CUSTOMREQUEST, request.method),
            set(CURLOPT_AWS_SIGV4, "aws:amz:\(settings.address.region):s3"),
            set(CURLOPT_USERNAME, settings.keys.id),
            set(CURLOPT_PASSWORD, settings.keys.secret),
            set(CURLOPT_USERAGENT, "notewrap-relay"),
            set(CURLOPT_NOSIGNAL, 1),
            set(CURLOPT_BUFFERSIZE, 256 << 10),
            set(CURLOPT_CONNECTTIMEOUT, Self.connectSeconds),
            set(CURLOPT_TIMEOUT_MS, max(Int(time / .milliseconds(1)), 1)),
            nw_curl_set_pointer(Self.curl, handle, CURLOPT_WRITEDATA, Unmanaged.passUnretained(self).toOpaque()),
            nw_curl_set_writer(Self.curl, handle) { data, _, count, context in
                guard let context else { return 0 }
                let connection = Unmanaged<S3Connection>.fromOpaque(context).takeUnretainedValue()
                guard connection.received.count + count <= S3Connection.largestAnswer else { return 0 }
                connection.received.append(contentsOf: UnsafeRawBufferPointer(start: data, count: count))
                return count
            },
        ]
        if isLoopback { results.append(set(CURLOPT_NOPROXY, "*")) }
        if let file = settings.authoritiesFile { results.append(set(CURLOPT_CAINFO, file)) }
        return results
    }

    private func set(_ option: CURLoption, _ value: String) -> CURLcode {
        nw_curl_set_string(Self.curl, handle, option, value)
    }

    private func set(_ option: CURLoption, _ value: Int) -> CURLcode {
        nw_curl_set_long(Self.curl, handle, option, value)
    }

    private static func failure(_ code: CURLcode) -> Failure {
        let reason: String = curl.curl_easy_strerror(code).map { String(cString: $0) } ?? "no reason given"
        switch code {
        case CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE:
            return Failure(reason: reason + ". Name the store's authority in AWS_CA_BUNDLE", isLasting: true)
        case CURLE_WRITE_ERROR:
            return Failure(reason: "its answer is over the limit of \(largestAnswer) bytes", isLasting: true)
        default: return Failure(reason: reason, isLasting: false)
        }
    }
}
