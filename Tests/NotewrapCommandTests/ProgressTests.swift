import Foundation
import NotewrapCommandLine
import NotewrapTestSupport
import Testing

struct ProgressTests {
    @Test func lineHasTheRateAndTheTimeLeft() {
        var line = ProgressLine()
        line.record("Uploading", completed: 0, total: 10_000_000, at: .zero)
        #expect(line.text(at: .zero, width: 70) == "Uploading [----------]   0%  0 B of 10 MB")
        line.record("Uploading", completed: 4_000_000, total: 10_000_000, at: .seconds(2))
        #expect(
            line.text(at: .seconds(2), width: 70)
                == "Uploading [####------]  40%  4.0 MB of 10 MB  2.0 MB/s  0:03 left")
        #expect(line.text(at: .seconds(2), width: 39) == "Uploading  40%  2.0 MB/s  0:03 left")
        #expect(line.text(at: .seconds(4000), width: 70).hasSuffix("1.0 kB/s  1:40:00 left"))
    }

    @Test func rateFollowsTheLatestWorkAndStartsAfreshWithEachActivity() {
        var line = ProgressLine()
        for second in 0...40 {
            let completed = min(second, 20) * 9000 + max(second - 20, 0) * 1000
            line.record("Reading", completed: completed, total: 0, at: .seconds(second))
        }
        #expect(line.text(at: .seconds(40), width: 80) == "Reading 200 kB  1.0 kB/s")
        line.record("Writing", completed: 900_000, total: 0, at: .seconds(41))
        #expect(line.text(at: .seconds(42), width: 80) == "Writing 900 kB")
    }

    @Test func oddFiguresFitTheLine() {
        let figures = [Int.min, -1, 0, 1, 999_999, Int.max]
        for (completed, total) in figures.flatMap({ first in figures.map { (first, $0) } }) {
            var line = ProgressLine()
            line.record("Downloading", completed: 0, total: total, at: .zero)
            line.record("Downloading", completed: completed, total: total, at: .milliseconds(100))
            for width in [0, 1, 20, 65, 79, 500] {
                #expect(line.text(at: .milliseconds(100), width: width).count <= width)
            }
        }
    }
}
