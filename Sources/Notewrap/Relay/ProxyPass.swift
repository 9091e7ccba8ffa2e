import Dispatch
import Synchronization

/// The header that one run of requests shows to a proxy. It asks the app for the value, and again after a refusal.
struct ProxyPass {
    struct Header: Equatable {
        let name: String
        let value: String
    }

    private static let patienceSeconds: Int = 60

    private let authorization: ProxyAuthorization?
    private let cancellation: Cancellation
    private var latest: Header?
    /// Whether the app has renewed the value since a request last got through.
    private var isRenewed: Bool = false

    init(_ authorization: ProxyAuthorization?, cancellation: Cancellation) {
        self.authorization = authorization
        self.cancellation = cancellation
    }

    /// Nil if the app has set none.
    mutating func header() throws -> Header? {
        if latest == nil { latest = try ask(.current) }
        return latest
    }

    mutating func noteAdmission(of header: Header?) { if header == latest { isRenewed = false } }

    /// Whether there is another value to try. Requests that were refused together cost one renewal.
    mutating func renew(after refused: Header?) throws -> Bool {
        guard refused == latest else { return true }
        guard !isRenewed else { return false }
        isRenewed = true
        latest = try ask(.fresh)
        return latest != refused
    }

    /// The transport's thread is not one of Swift's, so it may wait for a task.
    private func ask(_ request: ProxyAuthorization.Request) throws -> Header? {
        guard let authorization else { return nil }
        let answer = Answer()
        let task = Task {
            let outcome: Result<String?, any Error>
            do { outcome = .success(try await authorization.source(request)) } catch { outcome = .failure(error) }
            answer.outcome.withLock { $0 = outcome }
            answer.done.signal()
        }
        defer { task.cancel() }
        try cancellation.whileWaiting(
            wake: { answer.done.signal() }, { _ = answer.done.wait(timeout: .now() + .seconds(Self.patienceSeconds)) })
        try cancellation.check()
        return Header(name: authorization.header, value: try Self.value(of: answer.outcome.withLock { $0 }))
    }

    private static func value(of outcome: Result<String?, any Error>?) throws -> String {
        switch outcome {
        case .success(let value?):
            try ProxyAuthorization.check(value)
            return value
        case .success(nil):
            throw VaultError(
                .proxyRefused, "The proxy in front of the relay needs a sign-in. Sign in to the app again.")
        case .failure(let error as VaultError): throw error
        // The app's error is not quoted, since it may hold a token.
        case .failure:
            throw VaultError(
                .relayUnreachable, "The app could not get an authorisation for the relay's proxy. Try again.")
        case nil:
            throw VaultError(
                .relayUnreachable,
                "The app gave no authorisation for the relay's proxy in \(patienceSeconds) seconds. Try again.")
        }
    }
}

private final class Answer: Sendable {
    let outcome: Mutex<Result<String?, any Error>?> = Mutex(nil)
    let done: DispatchSemaphore = DispatchSemaphore(value: 0)
}
