import CCurl
import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// One request on a libcurl handle, which this object owns.
final class CurlTransfer {
    static let connectSeconds: Int = 15
    /// Lets a full message through at 1,000 bytes a second, the least that a relay takes.
    private static let totalSeconds: Int = 1100

    let handle: UnsafeMutableRawPointer
    let call: Call
    let proxyHeader: ProxyPass.Header?
    let start: ContinuousClock.Instant = .now
    private let url: String
    private let pin: KeyPin?
    private let errorText: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
    private var headers: UnsafeMutablePointer<curl_slist>?
    private var received: Bytes = []
    /// How much of the body libcurl has taken.
    private var position: Int = 0

    init(_ call: Call, to address: RelayAddress, isLoopback: Bool, proxyHeader: ProxyPass.Header?) throws {
        guard let handle = libcurl.curl_easy_init() else { throw VaultError(.failed, "libcurl did not start.") }
        self.handle = handle
        self.call = call
        self.proxyHeader = proxyHeader
        url = address.url
        pin = address.pin
        if call.route == .downloadBlobs { received.reserveCapacity(Limits.message) }
        errorText.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        let tokenPrefix =
            proxyHeader?.name.lowercased() == "authorization" ? "\(Route.tokenHeader): " : "Authorization: Bearer "
        var authorization = call.token.isEmpty ? [] : [tokenPrefix + call.token.base64URL]
        if let proxyHeader { authorization.append("\(proxyHeader.name): \(proxyHeader.value)") }
        for header in ["Content-Type: " + Route.contentType, "Expect:"] + authorization {
            headers = libcurl.curl_slist_append(headers, header)
        }
        var results: [CURLcode] = [
            nw_curl_set_string(libcurl, handle, CURLOPT_URL, address.url + call.route.rawValue),
            nw_curl_set_string(libcurl, handle, CURLOPT_USERAGENT, "notewrap"),
            nw_curl_set_pointer(libcurl, handle, CURLOPT_HTTPHEADER, headers),
            nw_curl_set_pointer(libcurl, handle, CURLOPT_ERRORBUFFER, errorText),
            nw_curl_set_long(libcurl, handle, CURLOPT_POSTFIELDSIZE, call.body.count),
            nw_curl_set_long(libcurl, handle, CURLOPT_NOSIGNAL, 1),
            nw_curl_set_long(libcurl, handle, CURLOPT_BUFFERSIZE, 256 << 10),
            nw_curl_set_long(libcurl, handle, CURLOPT_UPLOAD_BUFFERSIZE, 256 << 10),
            nw_curl_set_long(libcurl, handle, CURLOPT_CONNECTTIMEOUT, Self.connectSeconds),
            nw_curl_set_long(libcurl, handle, CURLOPT_TIMEOUT, Self.totalSeconds),
            nw_curl_set_pointer(libcurl, handle, CURLOPT_WRITEDATA, Unmanaged.passUnretained(self).toOpaque()),
            nw_curl_set_writer(libcurl, handle) { data, _, count, context in
                guard let context else { return 0 }
                let transfer = Unmanaged<CurlTransfer>.fromOpaque(context).takeUnretainedValue()
                guard transfer.received.count + count <= Limits.message else { return 0 }
                transfer.received += UnsafeRawBufferPointer(start: data, count: count)
                return count
            },
        ]
        results += attachBody()
        if isLoopback { results.append(nw_curl_set_string(libcurl, handle, CURLOPT_NOPROXY, "*")) }
        if let pin {
            // libcurl checks the pin whatever else it verifies, and before it sends anything.
            let pinned: String = "sha256//" + Data(pin.hash.bytes).base64EncodedString()
            results += [
                nw_curl_set_string(libcurl, handle, CURLOPT_PINNEDPUBLICKEY, pinned),
                nw_curl_set_long(libcurl, handle, CURLOPT_SSL_VERIFYPEER, 0),
                nw_curl_set_long(libcurl, handle, CURLOPT_SSL_VERIFYHOST, 0),
                nw_curl_set_long(libcurl, handle, CURLOPT_CERTINFO, 1),
            ]
        } else if !address.extraAuthorities.isEmpty {
            // This takes the place of the system's bundle, but not of its directory of certificates.
            results.append(
                nw_curl_set_blob(
                    libcurl, handle, CURLOPT_CAINFO_BLOB, address.extraAuthorities, address.extraAuthorities.count))
        }
        if let failure = results.first(where: { $0 != CURLE_OK }) {
            throw VaultError(
                .failed, "libcurl refused an option: \(failure.text).")
        }
    }

    deinit {
        libcurl.curl_easy_cleanup(handle)
        libcurl.curl_slist_free_all(headers)
        errorText.deallocate()
    }

    /// A body in one part is handed over whole, so that a small one leaves in the same packet as its headers.
    private func attachBody() -> [CURLcode] {
        guard call.body.parts.count > 1 else {
            return [nw_curl_set_pointer(libcurl, handle, CURLOPT_COPYPOSTFIELDS, call.body.joined)]
        }
        let context = Unmanaged.passUnretained(self).toOpaque()
        return [
            nw_curl_set_long(libcurl, handle, CURLOPT_POST, 1),
            nw_curl_set_pointer(libcurl, handle, CURLOPT_READDATA, context),
            nw_curl_set_reader(libcurl, handle) { buffer, _, count, context in
                guard let context else { return 0 }
                let transfer = Unmanaged<CurlTransfer>.fromOpaque(context).takeUnretainedValue()
                let filled = transfer.call.body.copy(from: transfer.position, into: .init(start: buffer, count: count))
                transfer.position += filled
                return filled
            },
            // libcurl starts again if a connection that it has kept turns out to be dead.
            nw_curl_set_pointer(libcurl, handle, CURLOPT_SEEKDATA, context),
            nw_curl_set_seeker(libcurl, handle) { context, offset, origin in
                guard let context, origin == SEEK_SET, offset >= 0 else { return CURL_SEEKFUNC_FAIL }
                Unmanaged<CurlTransfer>.fromOpaque(context).takeUnretainedValue().position = Int(offset)
                return CURL_SEEKFUNC_OK
            },
        ]
    }

    var sentBytes: Int { nw_curl_sent(libcurl, handle) }

    var receivedBytes: Int { received.count }

    /// Set if something other than the relay has asked for an authorisation. The relay has not seen the request then.
    var refusalByProxy: VaultError? {
        let status = nw_curl_status(libcurl, handle)
        guard [401, 403, 407].contains(status) else { return nil }
        if let error = errorAnswer {
            // A gateway's JSON may have the shape of the relay's. With no proxy known, a new code is a later relay's.
            let known = Refusal.Code(rawValue: error.code)
            guard known.map({ Refusal($0, "").status != status }) ?? (proxyHeader != nil) else { return nil }
        }
        let advice =
            proxyHeader == nil
            ? "It wants an authorisation, and none was sent. Ask its operator, or sign in to this network"
            : "Sign in to the app again"
        return VaultError(
            .proxyRefused,
            "A proxy in front of the relay at \(url) refused the request (HTTP \(status)). Nothing was changed. \(advice)."
        )
    }

    func outcome(_ result: CURLcode) throws -> Result<Bytes, Refusal> {
        if result == CURLE_SSL_PINNEDPUBKEYNOTMATCH, let pin { throw keyChange(from: pin) }
        guard result != CURLE_SSL_CONNECT_ERROR || pin == nil else {
            throw unreachable(
                "it did not complete a TLS handshake, which its pinned key needs. Ask its operator whether it was "
                    + "started without --tls auto")
        }
        guard result == CURLE_OK else {
            let detail =
                errorText.pointee == 0
                ? result.text : String(cString: errorText)
            throw unreachable(
                result == CURLE_WRITE_ERROR
                    ? "its answer is over the limit of \(Limits.message) bytes" : detail.printable, cause: fault(result)
            )
        }
        let status = nw_curl_status(libcurl, handle)
        if status == 200, nw_curl_content_type(libcurl, handle).map({ String(cString: $0) }) == Route.contentType {
            return .success(received)
        }
        guard status != 431 || proxyHeader == nil else {
            throw unreachable("the headers are too large for it. Have the proxy remove its own from each request")
        }
        guard status >= 400, let error = errorAnswer else {
            throw unreachable(
                "the answer (HTTP \(status)) is not a Notewrap relay's. The address may be wrong, the relay may be "
                    + "down behind its proxy, or this network may want a sign-in")
        }
        // A code that a later relay invents is taken as "not now".
        return .failure(
            Refusal(
                Refusal.Code(rawValue: error.code) ?? .unavailable,
                String(redacted(error.message).prefix(500)).printable,
                retryAfter: retryAfter))
    }

    private var errorAnswer: ErrorAnswer.Details? {
        try? JSONDecoder().decode(ErrorAnswer.self, from: Data(received)).error
    }

    /// A gateway may quote the header in its own error, whole or without its scheme.
    private func redacted(_ message: String) -> String {
        let secrets = (proxyHeader?.value.utf8.split { " =;,\"".utf8.contains($0) } ?? []).filter { $0.count >= 8 }
        let whole = proxyHeader.map { [Bytes($0.value.utf8)] } ?? []
        let shown = Bytes(message.utf8.prefix(16 << 10))
        let isQuoted = (whole + secrets.map { Bytes($0) }).contains { shown.firstRange(of: $0.prefix(24)) != nil }
        return isQuoted ? "Its answer quotes the proxy's header, and is not shown." : message
    }

    var usage: Usage? { header(Route.usageHeader).flatMap(Usage.init(header:)) }

    private var retryAfter: Int? { header("Retry-After").flatMap { Int($0) }.map { min(max($0, 1), 86_400) } }

    private func header(_ name: String) -> String? {
        var header: UnsafeMutablePointer<curl_header>?
        guard libcurl.curl_easy_header(handle, name, 0, UInt32(CURLH_HEADER), -1, &header) == CURLHE_OK else {
            return nil
        }
        return header?.pointee.value.map { String(cString: $0) }
    }

    private func keyChange(from pin: KeyPin) -> VaultError {
        let shown: String = ShownCertificate.read(from: handle).map { "the key \(KeyPin(of: $0))" } ?? "another key"
        return VaultError(
            .relayKeyChanged,
            "The relay at \(url) shows \(shown), and not the pinned \(pin). Its key has changed, or someone else is "
                + "answering in its place. Nothing was sent to it.")
    }

    private func fault(_ result: CURLcode) -> FailureCause? {
        switch result {
        // A certificate for another host has the same code, and trusting it would not help.
        case CURLE_PEER_FAILED_VERIFICATION where nw_curl_refused_chain(libcurl, handle): .untrustedCertificate
        case CURLE_SSL_CONNECT_ERROR: .handshakeFailed
        case CURLE_GOT_NOTHING: .emptyReply
        default: nil
        }
    }

    func unreachable(_ reason: String, cause: FailureCause? = nil) -> VaultError {
        VaultError(.relayUnreachable, "The relay at \(url) cannot be reached: \(reason).", cause: cause)
    }
}

/// The body of a relay's refusal.
private struct ErrorAnswer: Decodable {
    struct Details: Decodable {
        let code: String
        let message: String
    }

    let error: Details
}

extension CURLcode {
    fileprivate var text: String { libcurl.curl_easy_strerror(self).map { String(cString: $0) } ?? "error \(rawValue)" }
}
