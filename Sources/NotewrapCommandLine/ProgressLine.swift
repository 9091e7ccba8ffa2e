/// Turns reports of progress into a line with a bar, the rate and the time left. It is pure: the caller tells the time.
package struct ProgressLine: Sendable {
    private typealias Sample = (time: Duration, completed: Int)

    /// The rate is that of about this much of the latest work.
    private static let window: Duration = .seconds(5)
    private static let sampleInterval: Duration = .milliseconds(100)

    private var activity: String = ""
    private var completed: Int = 0
    private var total: Int = 0
    private var samples: [Sample] = []

    package init() {}

    /// A new activity, or a count that goes back, starts the rate afresh. A total of 0 is an unknown one.
    package mutating func record(_ activity: String, completed: Int, total: Int, at time: Duration) {
        if activity != self.activity || completed < self.completed { samples = [] }
        self.activity = activity
        self.completed = max(completed, 0)
        self.total = total > 0 ? max(total, completed) : 0
        if samples.last.map({ time - $0.time >= Self.sampleInterval }) ?? true {
            samples.append((time, self.completed))
        }
        while samples.count > 2, time - samples[1].time >= Self.window { samples.removeFirst() }
    }

    /// Such as `Uploading [####------]  40%  4.0 MB of 10 MB  2.0 MB/s  0:03 left`, in at most `width` columns.
    package func text(at time: Duration, width: Int) -> String {
        let fraction = total > 0 ? Double(completed) / Double(total) : 0
        let percent = "\(Int(fraction * 100))%"
        var figures = total > 0 ? [String(repeating: " ", count: 4 - percent.count) + percent] : []
        figures.append(Self.size(Double(completed)) + (total > 0 ? " of " + Self.size(Double(total)) : ""))
        if let first = samples.first, time - first.time >= Self.sampleInterval, completed > first.completed {
            let rate = Double(completed - first.completed) / ((time - first.time) / .seconds(1))
            figures.append(Self.size(rate) + "/s")
            if total > 0 { figures.append(Self.time(Double(total - completed) / rate) + " left") }
        }
        // The bar's length depends on the width alone, so that it stays still while the figures change.
        let cells = min(width - 60, 30)
        var parts = [activity]
        if total > 0, cells >= 5 {
            let filled = Int(fraction * Double(cells))
            parts.append(
                "[" + String(repeating: "#", count: filled) + String(repeating: "-", count: cells - filled) + "]")
        }
        let start = parts.joined(separator: " ") + " "
        if total > 0, (start + figures.joined(separator: "  ")).count > width { figures.remove(at: 1) }
        return String((start + figures.joined(separator: "  ")).prefix(max(width, 0)))
    }

    private static func size(_ bytes: Double) -> String {
        var value = bytes
        var units = ["B", "kB", "MB", "GB", "TB", "PB", "EB", "ZB"][...]
        while value >= 999.5, units.count > 1 { (value, units) = (value / 1000, units.dropFirst()) }
        let tenths = Int((value * 10).rounded())
        let hasFraction = tenths < 100 && units.first != "B"
        return (hasFraction ? "\(tenths / 10).\(tenths % 10)" : "\(Int(value.rounded()))") + " " + (units.first ?? "")
    }

    private static func time(_ seconds: Double) -> String {
        guard seconds < 99 * 3600 else { return "days" }
        func two(_ value: Int) -> String { value < 10 ? "0\(value)" : "\(value)" }
        let whole = Int(seconds.rounded(.up))
        return (whole < 3600 ? "\(whole / 60)" : "\(whole / 3600):\(two(whole / 60 % 60))") + ":" + two(whole % 60)
    }
}
