import Dispatch
import NotewrapHTTPServer

/// Stands in front of the relay, and delays or cuts off requests as the switchboard says. The first name in a request's
/// path tells its line.
struct SwitchedHandler: HTTPHandler {
    private static let prefix: String = "link-"

    let relay: any HTTPHandler
    let switchboard: Switchboard

    static func name(of line: Int) -> String { prefix + String(line) }

    func screen(_ head: HTTPRequest) -> HTTPResponse? {
        if case .refused(let response) = admit(head) { response } else { nil }
    }

    func admit(_ head: HTTPRequest) -> Admission {
        let (line, forwarded) = route(head)
        return switchboard.isOffline(line) ? .refused(Switchboard.outage) : relay.admit(forwarded)
    }

    func handle(_ request: HTTPRequest, reply: @escaping Switchboard.Reply) {
        let (line, forwarded) = route(request)
        guard let ticket = switchboard.begin(on: line, reply: reply) else { return reply(Switchboard.outage) }
        travel(line) {
            guard switchboard.isUnderWay(ticket) else { return }
            relay.handle(forwarded) { response in travel(line) { switchboard.end(ticket, with: response) } }
        }
    }

    private func route(_ request: HTTPRequest) -> (line: Int, forwarded: HTTPRequest) {
        let first = request.path.dropFirst().prefix { $0 != "/" }
        guard first.hasPrefix(Self.prefix), let line = Int(first.dropFirst(Self.prefix.count)),
            switchboard.lines.contains(line)
        else { return (Switchboard.trunk, request) }
        var forwarded = request
        forwarded.path = String(request.path.dropFirst(first.count + 1))
        // The relay limits the sign-ups and logins from one address, so each line counts as an address of its own.
        forwarded.peer = Network("127.\(line >> 16 & 255).\(line >> 8 & 255).\(line & 255)")
        return (line, forwarded)
    }

    /// One way, which takes half of the line's delay.
    private func travel(_ line: Int, then arrive: @escaping @Sendable () -> Void) {
        let time = switchboard.delay(on: line) / 2
        guard time > .zero else { return arrive() }
        DispatchQueue.global().asyncAfter(deadline: .now() + time / .seconds(1), execute: arrive)
    }
}
