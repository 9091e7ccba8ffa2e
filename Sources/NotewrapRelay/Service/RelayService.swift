import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// Turns HTTP requests into a `Relay`'s messages, and holds its long polls.
package final class RelayService: HTTPHandler {
    private typealias Reply = @Sendable (HTTPResponse) -> Void

    let waiters: Waiters
    let metrics: Metrics = Metrics()
    let isStopping: Atomic<Bool> = Atomic(false)
    private let relay: Relay
    private let settings: RelayServer.Settings
    private let log: EventLog
    /// The public address's path, for a proxy that passes it on.
    private let prefix: String
    private let readers: WorkerPool = WorkerPool(width: 4)
    /// Wide, because only the writes that wait at the same time can share a flush.
    private let writers: WorkerPool = WorkerPool(width: 64)
    /// Apart, so that a slow blob store holds up no log.
    private let carriers: WorkerPool = WorkerPool(width: 32)
    private let lastReport: Atomic<Int> = Atomic(-1)
    private let lastQuotaMinute: Atomic<Int> = Atomic(-1)

    package init(relay: Relay, settings: RelayServer.Settings, log: EventLog) {
        (self.relay, self.settings, self.log) = (relay, settings, log)
        waiters = Waiters(limit: settings.longPolls)
        prefix = (relay.configuration.publicURL ?? "").split(separator: "/").dropFirst(2).map { "/" + $0 }.joined()
    }

    package func screen(_ head: HTTPRequest) -> HTTPResponse? {
        if case .refused(let response) = admit(head) { response } else { nil }
    }

    package func admit(_ head: HTTPRequest) -> Admission {
        if CrossOrigin.isPreflight(head) { return .admitted(Allowance(bodySize: 0)) }
        guard let route = route(head.path) else {
            return .refused(response(to: Refusal(.notFound, "This is a Notewrap relay, and it has no such route.")))
        }
        guard head.method == route.method else {
            var response = response(to: Refusal(.wrongMethod, "This route takes \(route.method)."))
            response.headers["Allow"] = route.method
            return .refused(response)
        }
        guard !isStopping.load(ordering: .sequentiallyConsistent) else {
            var response = response(to: Refusal(.unavailable, "The relay is stopping. Try again.", retryAfter: 1))
            response.headers["Connection"] = "close"
            return .refused(response)
        }
        do {
            try CrossOrigin.requireAllowed(head, on: route)
            return .admitted(try allowance(for: head, on: route))
        } catch {
            return .refused(response(to: error))
        }
    }

    package func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
        if CrossOrigin.isPreflight(request) { return reply(CrossOrigin.preflightAnswer) }
        let (route, token, body) = (route(request.path) ?? .health, request.token, request.body)
        let address = request.address(behind: settings.limits.proxies)
        let pool: WorkerPool =
            switch route {
            case .signUp, .login, .append, .refill, .appendDeletion, .deleteAccount, .offerPairing, .answerPairing:
                writers
            case .uploadBlobs, .downloadBlobs: carriers
            default: readers
            }
        schedule(on: pool, reply) { self.answer(route, token, body, from: address, mayWait: true, reply) }
    }

    package func answered(_ path: String, status: Int, after time: Duration) {
        let route = route(path)
        metrics.count(route, status: status, time: time)
        guard settings.logsRequests else { return }
        log.info(
            "request", Metrics.name(of: route),
            ["status": .number(status), "milliseconds": .number(Int(time / .milliseconds(1)))])
    }

    /// Logs at most one failure a second, since a lost database fails every request.
    func report(_ error: any Error) {
        metrics.storageErrors.add(1, ordering: .relaxed)
        let now = relay.now
        if lastReport.exchange(now, ordering: .relaxed) != now { log.error("storage_failed", "\(error)") }
    }

    /// Logs at most one a minute, since a full account's devices keep trying.
    private func reportQuotaRefusal() {
        let total: Int = metrics.quotaRefusals.add(1, ordering: .relaxed).newValue
        let minute: Int = relay.now / 60
        guard lastQuotaMinute.exchange(minute, ordering: .relaxed) != minute else { return }
        log.warning(
            "quota_refused", "an account is full; 'notewrap-relay account list' shows which", ["total": .number(total)])
    }

    /// Each member has its own share, so that a stolen device cannot use up its owner's. Strangers are one group.
    private func allowance(for head: HTTPRequest, on route: Route) throws -> Allowance {
        guard route.needsToken else {
            return Allowance(bodySize: route.bodyLimit, sender: head.address(behind: settings.limits.proxies))
        }
        let session = try relay.session(head.token)
        let isFormer = session.membership.until != nil
        // A former member can always log in again, so it gets no part of its account's share, and sends no large body.
        guard !isFormer || route == .readLog else { throw Relay.badToken }
        return Allowance(
            bodySize: route.bodyLimit, sender: session.member.bytes, group: isFormer ? [] : session.account.bytes)
    }

    private func route(_ path: String) -> Route? {
        Route(rawValue: path) ?? (path.hasPrefix(prefix) ? Route(rawValue: String(path.dropFirst(prefix.count))) : nil)
    }

    /// Without a limit, a database that fails slowly would leave a backlog of hours, of callers who have long gone.
    private func schedule(on pool: WorkerPool, _ reply: @escaping Reply, _ work: @escaping @Sendable () -> Void) {
        let deadline = ContinuousClock.now + .seconds(settings.queueSeconds)
        pool.schedule { [self] in
            guard ContinuousClock.now > deadline else { return work() }
            let message = "The request waited over the limit of \(settings.queueSeconds) s for the database. Try again."
            reply(response(to: Refusal(.unavailable, message, retryAfter: 5)))
        }
    }

    private func answer(
        _ route: Route, _ token: Bytes?, _ body: Bytes, from address: Bytes?, mayWait: Bool, _ reply: @escaping Reply
    ) {
        do {
            let answer = try relay.answer(route, token: token, body: body, from: address)
            if let trouble = answer.trouble { report(trouble) }
            if let account = answer.changed { waiters.wake(account) }
            guard mayWait, let (account, seconds) = answer.wait else {
                let type = route == .health ? "text/plain" : Route.contentType
                var headers: [String: String] = ["Cache-Control": "no-store"]
                headers[Route.usageHeader] = answer.usage?.header
                return reply(HTTPResponse(status: 200, contentType: type, body: answer.body, headers: headers))
            }
            let ticket = waiters.add(account, member: try relay.session(token).member, seconds: seconds) {
                self.schedule(on: self.readers, reply) {
                    self.answer(route, token, body, from: nil, mayWait: false, reply)
                }
            }
            guard let ticket else {
                throw Refusal(
                    .rateLimited, "The limit of \(waiters.limit) waiting devices is reached. Try again in 30 s.",
                    retryAfter: 30)
            }
            // An append or a stop between the read and the registration would have woken nobody.
            if isStopping.load(ordering: .sequentiallyConsistent)
                || (try? relay.answer(route, token: token, body: body))?.wait == nil
            {
                waiters.wake(account, ticket: ticket)
            }
        } catch {
            reply(response(to: error))
        }
    }

    private func response(to error: any Error) -> HTTPResponse {
        guard let refusal = error as? Refusal else {
            report(error)
            return response(to: Refusal(.unavailable, "The relay cannot use its storage. Its log has the cause."))
        }
        if refusal.code == .quotaFull { reportQuotaRefusal() }
        var response = HTTPResponse.error(refusal.status, code: refusal.code.rawValue, message: refusal.message)
        response.headers["Retry-After"] = refusal.retryAfter.map(String.init)
        return response
    }
}
