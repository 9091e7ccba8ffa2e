import NotewrapSystem

/// Says when to store where an upload's chunks have gone. One that is interrupted goes on from there.
struct UploadMilestones {
    private static let bytesBetween: Int = 16 << 20
    private static let millisecondsBetween: Int64 = 2000

    private let clock: any WallClock
    private var last: Int64
    private var bytes: Int = 0

    init(clock: any WallClock) {
        self.clock = clock
        last = clock.now
    }

    mutating func isReached(with count: Int) -> Bool {
        bytes += count
        guard bytes >= Self.bytesBetween || clock.now - last >= Self.millisecondsBetween else { return false }
        (bytes, last) = (0, clock.now)
        return true
    }
}
