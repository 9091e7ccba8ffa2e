import Foundation
import Notewrap
import Testing

struct MadeUpResultTests {
    @Test func anErrorCarriesTheReportThatItWasGiven() {
        let report = SyncReport(downloaded: 1, changedPaths: ["a.md"], warnings: ["Look."], failures: ["No."])
        let error = VaultError(.quotaFull, "Full.", report: report)
        #expect(error.report?.changedPaths == ["a.md"])
        #expect(error.report?.warnings == ["Look."])
        #expect(error.report?.failures == ["No."])
    }

    @Test func anExtractionIsCompleteUnlessItIsToldOtherwise() {
        #expect(ExtractionReport(revision: 3).isComplete)
        #expect(!ExtractionReport(revision: 3, unwritten: [.init(path: "a.md", reason: "Taken.")]).isComplete)
    }

    @Test func aMemberChangeIsASentenceWithItsLabelEscaped() {
        let device = MemberInfo(id: "81c05e7f22aa", kind: .device, label: "lap\ntop", addedBy: "", added: Date())
        let change = MemberChange(member: device, wasAdded: true, by: nil)
        #expect("\(change)" == "The device 'lap\\ntop' (81c05e7f22aa) was added.")
    }
}
