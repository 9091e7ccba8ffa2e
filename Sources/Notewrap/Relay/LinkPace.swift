import NotewrapProtocol

/// How fast one kind of request has been crossing the link, and what follows from that.
struct LinkPace {
    /// Enough to keep a relay busy while some wait for its disk, and within the 16 MiB that it holds for one sender.
    static let mostLanes: Int = 12
    /// Bytes a second that a link is taken to carry until it has shown better: 24 kbit/s.
    private static let slowestRate: Int = 3000
    /// A link may slow down this many times over before it is taken for dead.
    private static let slack: Int = 8
    /// A smaller message may pass in one burst, or spend its time on round trips.
    private static let smallestSample: Int = 256 << 10
    /// The requests under way should be done in about this long, or they starve each other.
    private static let backlogSeconds: Int = 5

    /// Bytes a second, over all lanes. Zero until it has been measured.
    private var rate: Int = 0

    /// How many full messages may be under way at once.
    var lanes: Int { min(max(rate * Self.backlogSeconds / Limits.message, 1), Self.mostLanes) }

    mutating func measure(bytes: Int, in time: Duration, lanes: Int) {
        guard bytes >= Self.smallestSample else { return }
        rate = Int(Double(bytes * lanes) / (max(time, .milliseconds(1)) / .seconds(1)))
    }

    /// How long bytes that have left libcurl may still be on their way. The system's buffers, a tunnel or a proxy
    /// take megabytes at once, and nothing shows how far they have got.
    func timeToDeliver(_ bytes: Int) -> Duration { .seconds(bytes / max(rate / Self.slack, Self.slowestRate)) }
}
