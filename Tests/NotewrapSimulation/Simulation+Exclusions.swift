import Notewrap
import NotewrapFolder
import NotewrapSupport

/// Users who keep notes out of their own folders. A note that this deleted would show as lost edits at the end.
extension Simulation {
    private static let exclusionPatterns = ["*.bin", "d", "g/", "/d/f.md", "m", "*.md", "a.md", "*"]

    func changeExclusions(on device: SimulatedDevice) throws {
        let pattern = chance.pick(Self.exclusionPatterns) ?? ""
        guard !chance.oneIn(3) else {
            count("folder", Episode.included.rawValue, "on \(device.name): \(pattern)")
            return try underFaults(device) {
                try device.changeExclusions { try $0.including([pattern]) }
                _ = try syncMendingAll(device)
            }
        }
        count("folder", Episode.excluded.rawValue, "on \(device.name): \(pattern)")
        try underFaults(device) {
            try device.changeExclusions { try $0.excluding([pattern]) }
            guard try syncMendingAll(device) != nil else { return }
            try evict(pattern, on: device)
        }
    }

    /// The folders can only be compared once they show everything.
    func endExclusions() throws {
        for device in devices where try device.isEnrolled { try device.changeExclusions { _ in Exclusions() } }
    }

    private func evict(_ pattern: String, on device: SimulatedDevice) throws {
        let (before, actions) = (device.folder.walk(), device.habits.actions)
        let report = try device.evict(pattern)
        for path in report.removed { count("folder", Episode.evicted.rawValue, path.description) }
        for file in report.kept { count("folder", Episode.spared.rawValue, "\(file.path): \(file.reason)") }
        guard actions == device.habits.actions else { return }
        let after = device.folder.walk()
        for (path, node) in before where node.isOpen && !after.contains(where: { $0.node === node }) {
            throw Violation("\(device.name) removed \(path), which was open")
        }
    }
}

extension SimulatedDevice {
    /// Removes the excluded files that the pattern matches.
    @discardableResult
    package func evict(_ pattern: String) throws -> ExclusionReport {
        try perform { jobs in
            try Eviction(of: Exclusions().excluding([pattern]), with: jobs) { [folder] in
                try Mirror(jobs.store, root: folder.root)
            }.run()
        }
    }

    package func changeExclusions(_ next: (Exclusions) throws -> Exclusions) throws {
        try local(as: .folder) { store in
            store.setExclusions(try next(store.exclusions()))
            try store.transaction.commit()
        }
    }
}
