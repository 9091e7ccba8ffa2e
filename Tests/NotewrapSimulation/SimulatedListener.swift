import Notewrap
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// Tells a sync what inotify would: the names that were touched in the directories that it follows, wherever those have
/// moved since, and nothing of any other.
package final class SimulatedListener: FolderListener {
    private struct Look: Equatable {
        let data: Bytes
        var status: FileStatus

        init(_ node: FolderDisk.Node) {
            data = node.data
            status = node.status
            // Reading raises no event.
            status.accessed = 0
            status.size = 0
        }
    }

    /// How often everything has been scanned.
    package private(set) var wholeScans = 0
    /// Makes the next answer that of a queue that has overflowed.
    package var hasOverflowed = false
    private let disk: FolderDisk
    private var followed: [NotePath: (node: FolderDisk.Node, children: [Bytes: Look])] = [:]
    private var touched: Set<NotePath> = []

    init(_ disk: FolderDisk) { self.disk = disk }

    package var folders: [NotePath] { followed.keys.sorted() }

    package func follow(_ folder: NotePath) {
        if folder == .root { wholeScans += 1 }
        listen()
        let names = folder.bytes.split(separator: .slash).map(Bytes.init)
        guard let node = names.reduce(Optional(disk.top), { $0?.entries[$1] }), node.isDirectory else {
            touched.insert(folder)
            return
        }
        node.touchedNames = []
        followed[folder] = (node, node.entries.mapValues(Look.init))
    }

    package func stopFollowing(where isGone: (NotePath) -> Bool) { followed = followed.filter { !isGone($0.key) } }

    package func takeTouched() -> Set<NotePath>? {
        listen()
        let paths = exchange(&touched, with: [])
        return exchange(&hasOverflowed, with: false) ? nil : paths
    }

    /// Makes it miss what `body` does, as it would another machine's doings.
    package func missing(_ body: () -> Void) {
        listen()
        let heard = touched
        body()
        listen()
        touched = heard
    }

    private func listen() {
        for (folder, (node, before)) in followed {
            let now = node.entries.mapValues(Look.init)
            let names = (node.touchedNames ?? []).union(now.keys.filter { now[$0] != before[$0] })
            touched.formUnion(names.map(folder.appending))
            followed[folder] = (node, now)
        }
        for (node, _) in followed.values { node.touchedNames = [] }
    }
}

extension SimulatedDevice {
    /// What a watching process keeps from sync to sync.
    package struct Watching {
        package let listener: SimulatedListener
        let lookout: Lookout

        init(_ disk: FolderDisk) {
            listener = SimulatedListener(disk)
            lookout = Lookout(listener: listener)
        }
    }

    /// From now on its syncs are told only the touched paths. No timer ever makes up for one that they miss.
    @discardableResult
    package func startWatching() -> SimulatedListener {
        let new = Watching(folder)
        watching = new
        return new.listener
    }
}

extension Simulation {
    enum Watched: String, CaseIterable {
        case touchedPathsOnly = "looked only at touched paths"
        case overflow = "lost events"

        static let names: [String] = allCases.map { "watcher: " + $0.rawValue }
    }

    /// Runs a sync, for which a watcher's queue may have overflowed.
    func hearing(on device: SimulatedDevice, _ sync: () throws -> SyncReport) throws -> SyncReport {
        guard let listener = device.watching?.listener else { return try sync() }
        if odds > 0, chance.oneIn(20) {
            listener.hasOverflowed = true
            count("watcher", Watched.overflow.rawValue, device.name)
        }
        let before = listener.wholeScans
        let report = try sync()
        if listener.wholeScans == before { count("watcher", Watched.touchedPathsOnly.rawValue, device.name) }
        return report
    }
}
