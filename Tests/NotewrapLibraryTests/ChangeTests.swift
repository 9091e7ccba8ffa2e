import Foundation
import Notewrap
import NotewrapFolder
import Testing

@Suite(.timeLimit(.minutes(10))) struct ChangeTests {
    let pair: Pair
    var a: Vault { pair.a }
    var b: Vault { pair.b }

    init() async throws { pair = try await Pair() }

    func changes(of vault: Vault, since cursor: ChangeCursor?) async throws -> [VaultChange] {
        try await vault.changes(since: cursor, following: false).reduce(into: []) { $0.append($1) }
    }

    func words(_ changes: [VaultChange]) -> [String] {
        changes.map { "\($0.kind) \($0.from.map { "\($0)>" } ?? "")\($0.path)" }
    }

    @Test func localAndRemoteChangesComeInOrderFromAStoredCursor() async throws {
        let stored = try await a.cursor().rawValue
        try await a.put("new\n", at: "x.md")
        try await a.delete("x.md")
        try await b.replace("tea", with: "coffee")
        try await b.move("n.md", to: "m.md")
        try await pair.settle()
        let found = try await changes(of: pair.relay.reopen(a), since: ChangeCursor(rawValue: stored))
        #expect(words(found) == ["added x.md", "deleted x.md", "moved n.md>m.md", "edited m.md"])
        #expect(found.last?.id == pair.id)
    }

    @Test func everyCursorResumesJustAfterItsChangeWhateverHappensMeanwhile() async throws {
        var batch = NoteBatch()
        for name in ["a", "b", "c"] { batch.write(Data(name.utf8), to: "\(name).md") }
        try await a.commit(batch)
        let listing = try await changes(of: a, since: nil)
        #expect(words(listing) == ["added a.md", "added b.md", "added c.md", "added n.md"])
        try await a.move("c.md", to: "0.md")
        batch = NoteBatch()
        for name in ["a", "b"] { batch.delete("\(name).md") }
        try await a.commit(batch)
        let all = listing + (try await changes(of: a, since: listing.last?.cursor))
        #expect(words(all).suffix(3) == ["moved c.md>0.md", "deleted a.md", "deleted b.md"])
        for (number, change) in all.enumerated() {
            #expect(try await changes(of: a, since: change.cursor) == Array(all[(number + 1)...]))
        }
    }

    @Test func twoHundredObserversEachHearAnotherProcessAndTheFolder() async throws {
        let other = try await pair.relay.reopen(a)
        let folder = try pair.relay.makeDirectory()
        try await other.attachFolder(folder)
        try await other.syncFolder()
        let cursor = try await a.cursor()
        let observers = (0..<200).map { _ in
            Task { try await a.changes(since: cursor).prefix(2).reduce(into: []) { $0.append($1) } }
        }
        try await other.put("1", at: "app.md")
        try Data("2".utf8).write(to: folder.appending(path: "file.md"))
        try await other.syncFolder()
        for observer in observers { #expect(try await words(observer.value) == ["added app.md", "added file.md"]) }
    }

    @Test func aCursorFromElsewhereOrFromBeforeAPruneSaysToReload() async throws {
        let cursor = try await a.cursor()
        var running = a.changes(since: cursor).makeAsyncIterator()
        try await a.put("1", at: "x.md")
        #expect(try await running.next()?.path == "x.md")
        for (vault, cursor) in [(b, cursor), (try await pair.relay.makeVault(), cursor), (a, .placeholder)] {
            #expect(try await failureCode { try await changes(of: vault, since: cursor) } == .reloadNeeded)
        }
        try await pair.prune()
        #expect(try await failureCode { try await changes(of: a, since: cursor) } == .reloadNeeded)
        try await a.put("2", at: "y.md")
        let next = try await running.next()
        #expect(next?.path == "y.md")
        #expect(try await changes(of: a, since: next?.cursor) == [])
    }

    @Test func theSyncStateFollowsAWatchThroughAnOutageAndARevocation() async throws {
        var states = a.syncStates().makeAsyncIterator()
        func reach(_ wanted: (SyncState) -> Bool) async throws {
            while try !wanted(#require(await states.next())) {}
        }
        #expect(await states.next() == .upToDate)
        try await a.put("1", at: "x.md")
        #expect(await states.next() == .pending)
        pair.relay.delay = .seconds(3600)
        let watch = Task { for try await _ in a.watch() {} }
        defer { watch.cancel() }
        try await reach { $0 == .syncing }
        pair.relay.isOffline = true
        try await reach { $0 == .offline }
        pair.relay.delay = .zero
        pair.relay.isOffline = false
        try await reach { $0 == .upToDate }
        let device = try #require(await b.devices().first { $0.label == "desk top" })
        try await b.revokeDevice(id: device.id, using: pair.relay.credential)
        try await reach { if case .needsUser(let error) = $0 { error.code == .revoked } else { false } }
    }
}
