import NotewrapHTTPServer
import Synchronization

/// The switches of each line to a test's relay, and the requests that are under way on them.
final class Switchboard: Sendable {
    typealias Reply = @Sendable (HTTPResponse) -> Void

    struct Switches {
        private static let longestDelay: Duration = .seconds(3600)

        var isOffline: Bool = false
        var delay: Duration = .zero { didSet { delay = min(max(delay, .zero), Self.longestDelay) } }
    }

    private struct State {
        var lines: [Switches] = [Switches()]
        var requests: [Int: (line: Int, reply: Reply)] = [:]
        var tickets: Int = 0

        func isOffline(_ line: Int) -> Bool { lines[trunk].isOffline || lines[line].isOffline }
    }

    /// The relay's own line, through which all the others run.
    static let trunk: Int = 0
    /// What a proxy says when the relay behind it is down. A device takes it for no answer at all.
    static let outage: HTTPResponse = HTTPResponse(status: 502, contentType: "text/plain", body: [])

    private let state: Mutex<State> = Mutex(State())

    /// All but the trunk.
    var lines: Range<Int> { state.withLock { 1..<$0.lines.count } }

    subscript(line: Int) -> Switches { state.withLock { $0.lines[line] } }

    func addLine() -> Int {
        state.withLock { state in
            state.lines.append(Switches())
            return state.lines.count - 1
        }
    }

    /// Ends the requests that the change cuts off.
    func change(_ line: Int, _ change: (inout Switches) -> Void) {
        let cut: [Int] = state.withLock { state in
            change(&state.lines[line])
            return state.requests.filter { state.isOffline($0.value.line) }.map(\.key)
        }
        for ticket in cut { end(ticket, with: Self.outage) }
    }

    func isOffline(_ line: Int) -> Bool { state.withLock { $0.isOffline(line) } }

    func delay(on line: Int) -> Duration { self[Self.trunk].delay + (line == Self.trunk ? .zero : self[line].delay) }

    /// Gives the request a ticket, unless the line is offline.
    func begin(on line: Int, reply: @escaping Reply) -> Int? {
        state.withLock { state in
            guard !state.isOffline(line) else { return nil }
            state.tickets += 1
            state.requests[state.tickets] = (line, reply)
            return state.tickets
        }
    }

    func isUnderWay(_ ticket: Int) -> Bool { state.withLock { $0.requests[ticket] != nil } }

    /// Only a request's first answer counts.
    func end(_ ticket: Int, with response: HTTPResponse) {
        state.withLock { $0.requests.removeValue(forKey: ticket) }?.reply(response)
    }
}
