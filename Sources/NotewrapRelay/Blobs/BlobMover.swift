import NotewrapCrypto
import NotewrapSupport

/// Takes a relay's blobs to another place. It freezes the old place, copies what rows name, switches the database over
/// in one commit, and only then empties the old place. Each step can be run again.
package struct BlobMover {
    private let store: any RelayStore
    private let source: (any BlobStore)?
    private let target: (any BlobStore)?

    /// Nil stands for the database itself.
    package init(store: any RelayStore, from source: (any BlobStore)?, to target: (any BlobStore)?) {
        self.store = store
        self.source = source
        self.target = target
    }

    /// Returns the options of a place in which copies are left that the relay no longer uses.
    ///
    /// - Parameter copied: Hears of each object's size.
    package func run(copied: (Int) throws -> Void = { _ in }) throws -> String? {
        let place: Placement? = try store.read { try $0.setting(.place) }
        let move: BlobMove? = try store.read { try $0.setting(.move) }
        let isThere: Bool = try place.map { try $0.marker == target?.marker() } ?? (target == nil)
        var leftover: String?
        if let move, let place, place.isFrozen {
            guard isThere else { return try carryOut(move, copied: copied) }
            try callOff(move)
            leftover = move.target?.options
        } else if let move, try !emptySource(of: move) {
            leftover = move.source.options
        }
        if let place, !isThere {
            return try carryOut(begin(from: place), copied: copied) ?? leftover
        }
        try takeOutOfRows()
        return leftover
    }

    private func begin(from place: Placement) throws -> BlobMove {
        guard try source?.marker() == place.marker else { throw place.elsewhere }
        if let target, try target.marker() != nil || !target.isEmpty() { throw Placement.taken(target) }
        let move = BlobMove(source: place, target: target.map { Placement(of: $0, random: SystemRandom()) })
        try store.write(durable: true) { transaction in
            try transaction.removeSetting(.move)
            _ = try transaction.setting(.move, candidate: move)
            try transaction.change(.place, from: place, to: place.frozen)
        }
        return move
    }

    private func callOff(_ move: BlobMove) throws {
        try store.write(durable: true) { transaction in
            try transaction.change(.move, from: move, to: nil)
            try transaction.change(.place, from: move.source.frozen, to: move.source)
        }
    }

    private func carryOut(_ begun: BlobMove, copied: (Int) throws -> Void) throws -> String? {
        guard let source, try source.marker() == begun.source.marker else { throw begun.unfinished }
        try claimTarget(of: begun)
        var move: BlobMove = begun
        while let last = try copy(after: move.copiedThrough, from: source, copied: copied) {
            let before: BlobMove = move
            move.copiedThrough = last
            try store.write(durable: false) { try $0.change(.move, from: before, to: move) }
        }
        try store.write(durable: true) { transaction in
            try transaction.change(.move, from: move, to: move)
            try transaction.change(.place, from: move.source.frozen, to: move.target)
            guard move.target == nil else { return }
            guard try !transaction.hasObjects() else { throw move.unfinished }
            try transaction.forgetAllDoomedObjects()
        }
        let isEmptied: Bool = try emptySource(of: move)
        try takeOutOfRows()
        return isEmptied ? nil : move.source.options
    }

    private func claimTarget(of move: BlobMove) throws {
        let found: Bytes? = try target?.marker()
        guard found != move.target?.marker || (target == nil) != (move.target == nil) else { return }
        guard let target, let claim = move.target, claim.options == target.options else { throw move.unfinished }
        guard found == nil else { throw Placement.taken(target) }
        // What was copied before may have gone with the marker.
        guard move.copiedThrough == .zero else { throw move.unfinished }
        try target.setMarker(claim.marker)
    }

    /// Copies a few objects, and returns the last one's name. Nil if none was left.
    private func copy(after last: ObjectName, from source: any BlobStore, copied: (Int) throws -> Void) throws
        -> ObjectName?
    {
        let objects: [(name: ObjectName, blob: Blob)] = try store.read { try $0.objects(after: last) }.map {
            name, hash in
            guard let blob = try source.get(name, hash: hash).map(Blob.init), blob.hash == hash else {
                throw BlobStoreError(
                    "\(name.path) in \(source.description) is lost or damaged, so the move has stopped. Put it back "
                        + "from a copy and run this again, or call the move off by giving the old place as --to.")
            }
            return (name, blob)
        }
        if let target {
            try target.put(objects)
        } else {
            for (name, blob) in objects {
                try store.write(durable: false) { try $0.replace(name, with: Bytes(blob.data)) }
            }
        }
        for object in objects { try copied(object.blob.data.count) }
        return objects.last?.name
    }

    /// False if this run was not given that place.
    private func emptySource(of move: BlobMove) throws -> Bool {
        guard let source else { return false }
        if try source.marker() == move.source.marker {
            try requireNoBackup()
            try source.list { names in
                try source.remove(names)
                return true
            }
            try source.setMarker(nil)
        } else if source.options != move.source.options {
            return false
        }
        try store.write(durable: true) { try $0.change(.move, from: move, to: nil) }
        return true
    }

    /// For a database that has had no other place until now, this is the whole move.
    private func takeOutOfRows() throws {
        try BlobSweeper(BlobKeeper(store: store, objects: target)).tidy()
        if target != nil, try store.read({ try $0.hasLargeBlobsInRows() }) { try requireNoBackup() }
    }

    private func requireNoBackup() throws {
        guard try store.isBackingUp() else { return }
        throw BlobStoreError("A backup is reading the blobs in their old place. Run this again once it has ended.")
    }
}
