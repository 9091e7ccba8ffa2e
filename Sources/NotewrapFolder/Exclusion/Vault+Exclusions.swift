import Notewrap

extension Vault {
    /// The patterns that keep notes out of the mirrored folder on this device, in order. The last that matches decides.
    public var folderExclusions: [String] {
        get async throws { try await read { try $0.exclusions().patterns } }
    }

    /// Keeps notes out of the mirrored folder, on this device alone. They stay in the vault.
    ///
    /// It stores the patterns, syncs, and removes the matching files that the relay has in full. A file that stays, or
    /// that is saved there later, syncs as ever. Call it before ``attachFolder(_:)``, and no such file is ever written.
    /// Once the patterns are stored they hold, even if the sync throws. A local vault cannot exclude anything.
    ///
    /// - Parameter patterns: In the syntax of `.notewrapignore`. A device keeps up to 1,000, of 1,024 bytes each.
    @discardableResult
    public func excludeFromFolder(_ patterns: [String]) async throws -> ExclusionReport {
        let wanted = try Exclusions().excluding(patterns)
        try await requireConnected()
        try await changeExclusions { try $0.excluding(patterns) }
        guard try await folder != nil else { return ExclusionReport() }
        let (synced, obstacle) = try await syncAsFarAsPossible()
        var report = try await online { jobs in
            try Eviction(of: wanted, with: jobs) { try jobs.store.mirror() }.run(after: obstacle)
        }
        let later = exchange(&report.sync, with: synced)
        for warning in later.typedWarnings { report.sync.warn(warning.text, about: warning.concern) }
        for failure in later.failures { report.sync.fail(failure) }
        report.sync.excluded = later.excluded
        return report
    }

    /// Says what ``excludeFromFolder(_:)`` would remove, and changes nothing. It does not sync, so a file that the sync
    /// would send first counts as unsent.
    public func previewExclusion(_ patterns: [String]) async throws -> ExclusionReport {
        let wanted = try Exclusions().excluding(patterns)
        return try await online { jobs in
            let store = jobs.store
            return try Eviction(of: wanted, with: jobs) { try store.mirror() }.rehearse {
                store.setExclusions(try store.exclusions().excluding(patterns))
            }
        }
    }

    /// Takes patterns out of ``folderExclusions``, and syncs, which brings their files back. A pattern that is not in
    /// the list brings back what it matches, such as one file of an excluded folder.
    ///
    /// If the sync throws, the change still holds, and the next sync writes the files.
    @discardableResult
    public func includeInFolder(_ patterns: [String]) async throws -> SyncReport {
        try await changeExclusions { try $0.including(patterns) }
        return try await folder == nil ? SyncReport() : syncFolder()
    }

    /// Changes the patterns, and no file.
    package func changeExclusions(_ next: @escaping @Sendable (Exclusions) throws -> Exclusions) async throws {
        try await change(as: .folder) { store in
            store.setExclusions(try next(store.exclusions()))
            try store.transaction.commit()
        }
    }

    /// A relay that is out of reach, or a full account, leaves something to report on each file.
    private func syncAsFarAsPossible() async throws -> (report: SyncReport, obstacle: VaultError?) {
        do {
            return (try await syncFolder(), nil)
        } catch let error as VaultError where error.isOutOfReach || error.code == .quotaFull {
            return (error.report ?? SyncReport(), error)
        }
    }
}
