import NotewrapSupport

/// Removes the objects whose rows are gone, and takes large blobs out of the database. A backup holds up both.
package struct BlobSweeper {
    /// An object with no row may be an upload under way, or belong to rows that a recovery of the database will bring.
    package static let strayDays: Int = 7
    /// Finding strays lists the whole store, so one replica does it once a day.
    private static let listingMilliseconds: Int = 86_400_000
    private static let listingTurn: Bytes = Bytes("listing of the blob store".utf8)

    private let keeper: BlobKeeper
    private let store: any RelayStore

    package init(_ keeper: BlobKeeper) {
        self.keeper = keeper
        store = keeper.store
    }

    /// As `tidy`, if anything has happened that calls for it.
    package func tidyIfDue(while mayGoOn: () -> Bool = { true }) throws {
        if keeper.isUntidy.exchange(false, ordering: .relaxed) { try tidy(while: mayGoOn) }
    }

    package func tidy(while mayGoOn: () -> Bool = { true }) throws {
        guard let objects = keeper.objects else { return }
        while mayGoOn() {
            let (hasDoomed, hasLarge) = try store.read { (try $0.hasDoomedObjects(), try $0.hasLargeBlobsInRows()) }
            guard hasDoomed || hasLarge else { return }
            guard try !store.isBackingUp() else { return keeper.isUntidy.store(true, ordering: .relaxed) }
            if hasDoomed { try removeDoomed(from: objects) } else { try takeOutOfRows() }
        }
    }

    /// Dooms the objects that no row names, once they are old enough.
    func findStrays(while mayGoOn: () -> Bool) throws {
        guard let objects = keeper.objects else { return }
        try keeper.checkMarker()
        guard try takeTurn() else { return }
        let cut: Int = keeper.now - Self.strayDays * 86_400
        try objects.list { names in
            for batch in names.filter({ $0.created < cut }).batches(limit: RelayTransaction.objectsAtOnce) {
                keeper.abandon(try store.read { try $0.unnamedObjects(among: batch) })
            }
            return mayGoOn()
        }
    }

    private func takeTurn() throws -> Bool {
        let milliseconds: Int = keeper.now * 1000
        return try store.write(durable: false) { transaction in
            guard try transaction.debt(of: Self.listingTurn, at: milliseconds) == 0 else { return false }
            try transaction.charge(Self.listingTurn, Self.listingMilliseconds, at: milliseconds)
            return true
        }
    }

    private func removeDoomed(from objects: any BlobStore) throws {
        try keeper.checkMarker()
        // This commit makes the deletion of their rows durable, or a power cut could bring back a row with no bytes.
        let names: [ObjectName] = try store.write(durable: true) { transaction in
            try keeper.checkPlacement(in: transaction)
            return try transaction.takeDoomedObjects()
        }
        // Asked again, since only a backup that starts after this moment is sure not to see those rows.
        guard try !store.isBackingUp() else { return }
        try objects.remove(names)
        try store.write(durable: false) { try $0.forgetDoomedObjects(names) }
    }

    private func takeOutOfRows() throws {
        let rows: [BlobInRow] = try store.read { try $0.largeBlobsInRows() }
        for (row, name) in zip(rows, try keeper.put(rows.map { Blob($0.data) })) {
            // One at a time, since this holds no account's lock, and so could deadlock with a prune.
            try store.write(durable: false) { transaction in
                try keeper.admit(name, in: transaction)
                try transaction.replace(row, with: name)
                transaction.session.reclaimSpace()
            }
        }
    }
}
