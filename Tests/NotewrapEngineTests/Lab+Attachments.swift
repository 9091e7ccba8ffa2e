import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport

extension Lab {
    /// What a file of about this many bytes holds, if it is no text.
    func photo(_ size: Int = 30_000) -> String { "\0" + chance.bytes(size / 2).hex }

    /// A device with no folder.
    func app(_ name: String, cacheLimit: Int? = nil) throws -> SimulatedDevice {
        let new = device(name)
        try new.join(with: owner)
        try new.local { try $0.attachmentDuties.update { $0.cacheLimit = cacheLimit } }
        try new.syncAsApp()
        return new
    }

    /// The bytes that pass on a route, in either direction, while `body` runs.
    func traffic(on route: Route, _ body: () throws -> Void) throws -> Int {
        var bytes = 0
        relay.wire = { [unowned relay] call in
            let answer = relay.answer(call)
            if call.route == route { bytes += call.body.count + ((try? answer.get().count) ?? 0) }
            return answer
        }
        defer { relay.wire = nil }
        try body()
        return bytes
    }
}

extension SimulatedDevice {
    /// The bytes of attachments that the database has.
    var heldBytes: Int {
        get throws { try local(as: .read) { try $0.log.entries.attachmentBlobs().reduce(0) { $0 + $1.size } } }
    }

    var stateSize: Int { state.backup.values.reduce(0) { $0 + $1.count } }

    @discardableResult
    func syncAsApp() throws -> SyncReport {
        try perform { jobs in try jobs.reporter.reporting { try jobs.sync.run() } }
    }

    /// Fetches it if need be, as the library does.
    func read(_ path: NotePath, at revision: Int? = nil) throws -> String {
        try perform { jobs in
            let content = try
                (revision.map { try jobs.note(at: path, revision: $0) } ?? jobs.store.notebook.file(at: path)).version
                .content
            if try !jobs.store.contents.isAtHand(content) { try jobs.attachmentKeeper.fetchNow(content) }
            return try jobs.store.contents.bytes(of: content).text
        }
    }

    func takeIn() throws { try withFolder { try $1.takeIn(deletions: .allow) } }

    func verify() throws { _ = try perform { try $0.verify.run() } }
}
