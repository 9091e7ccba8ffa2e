import Dispatch
import NotewrapProtocol

/// Asks after a pairing mailbox once a second. It blocks the calling thread.
struct MailboxPoll {
    /// So many requests in a row may fail, as they do while a relay restarts.
    private static let failureLimit: Int = 30

    let cancellation: Cancellation

    /// The first answer whose state is none of `pending`. Past the deadline, the mailbox counts as gone.
    func ask(while pending: [Mailbox.State], until deadline: ContinuousClock.Instant, _ request: () throws -> Mailbox)
        throws -> Mailbox
    {
        while ContinuousClock.now < deadline {
            let mailbox: Mailbox = try insisting(request)
            guard pending.contains(mailbox.state) else { return mailbox }
            try pause()
        }
        return Mailbox(.gone)
    }

    /// Repeats a request that the relay does not answer, or has no time for.
    func insisting<Value>(_ request: () throws -> Value) throws -> Value {
        for _ in 1..<Self.failureLimit {
            do {
                return try request()
            } catch let error where Self.isOutage(error) {
                try pause()
            }
        }
        return try request()
    }

    static func isOutage(_ error: any Error) -> Bool {
        let code: VaultError.Code? = (VaultError.explaining(error) as? VaultError)?.code
        return code == .relayUnreachable || code == .relayBusy
    }

    private func pause() throws {
        let alarm: DispatchSemaphore = DispatchSemaphore(value: 0)
        try cancellation.whileWaiting(wake: { alarm.signal() }, { _ = alarm.wait(timeout: .now() + 1) })
        try cancellation.check()
    }
}
