import Foundation
import Notewrap
import NotewrapFolder
import NotewrapTestSupport
import Synchronization
import Testing

/// The alerts and the survey of a folder, as an app gets them.
struct AlertTests {
    private final class Heard: Sendable {
        private let alerts: Mutex<[SyncAlert]> = Mutex([])

        var all: [SyncAlert] { alerts.withLock { $0 } }

        func listening(patience: Duration) -> WatchAlerts {
            WatchAlerts(patience: patience) { alert in self.alerts.withLock { $0.append(alert) } }
        }
    }

    private let heard: Heard = Heard()
    private let offline: VaultError = VaultError(.relayUnreachable, "offline")
    private let brake: VaultError = VaultError(.massDeletion, "brake")

    @Test func shortOutageIsNoAlert() {
        let alerts = heard.listening(patience: .seconds(3600))
        for event in [WatchEvent.interrupted(offline), .interrupted(offline), .synced(SyncReport())] {
            alerts.note(event)
        }
        #expect(heard.all.isEmpty)
    }

    @Test func stopIsToldOnceUntilASyncHasFinished() {
        let alerts = heard.listening(patience: .seconds(3600))
        for error in [brake, offline, brake] { alerts.note(.interrupted(error)) }
        #expect(heard.all == [.stopped(brake)])
        alerts.note(.synced(SyncReport()))
        alerts.note(.interrupted(brake))
        #expect(heard.all == [.stopped(brake), .stopped(brake)])
    }

    @Test func withheldFilesAreToldOnceForAsLongAsAnyWait() {
        let alerts = heard.listening(patience: .seconds(3600))
        for count in [2, 3, 0, 1] { alerts.note(.synced(SyncReport(withheld: count))) }
        #expect(heard.all == [.withheld(2), .withheld(1)])
    }

    @Test func newsOfASyncThatThenFailedIsStillTold() {
        let member = MemberInfo(id: "81c05e7f22aa", kind: .device, label: "phone", addedBy: "", added: Date())
        let changes = [true, false].map { MemberChange(member: member, wasAdded: $0, by: nil) }
        let report = SyncReport(conflicts: ["copy.md"], memberChanges: changes)
        heard.listening(patience: .seconds(3600)).note(.interrupted(VaultError(.relayBusy, "busy", report: report)))
        #expect(heard.all == [.newMember(changes[0]), .conflicts(["copy.md"])])
    }

    @Test func fileThatKeepsFailingDoesNotHideALaterOutage() async throws {
        let alerts = heard.listening(patience: .zero)
        for (count, event) in [(1, WatchEvent.synced(SyncReport(failures: ["x.md"]))), (2, .interrupted(offline))] {
            alerts.note(event)
            while heard.all.count < count { try await Task.sleep(for: .milliseconds(5)) }
        }
        #expect(heard.all.map(\.message) == ["x.md", "offline"])
        withExtendedLifetime(alerts) {}
    }

    @Test func surveyForetellsWhatTheFirstSyncSends() throws {
        let world = try World()
        let a = world.device("a")
        try a.shell(
            """
            mkdir -p .obsidian/plugins/x .trash drafts inner
            touch .obsidian/{app,workspace}.json .obsidian/plugins/x/main.js .trash/old.md drafts/d.md .DS_Store
            touch inner/.notewrap inner/i.md; echo hello > n.md; ln -s n.md link; printf 'drafts\\n!.trash\\n' > .notewrapignore
            """)
        let survey = try FolderSurvey(of: URL(filePath: a.folder))
        let leftOut = [".DS_Store", ".obsidian/plugins", ".obsidian/workspace.json", "drafts", "inner", "link"]
        #expect(survey.omissions.map(\.path.description) == leftOut)
        #expect(survey.omissions.map(\.reason).suffix(3) == [.ignored, .otherVault, .notPlain])
        #expect(try world.create().notes == [".notewrapignore", ".obsidian/app.json", ".trash/old.md", "n.md"])
        #expect(survey.files == 4)
    }
}
