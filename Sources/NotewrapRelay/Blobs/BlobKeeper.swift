import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Where a blob's row says that its bytes are.
enum BlobLocation: Equatable {
    case row(Bytes)
    case object(ObjectName, size: Int)

    var size: Int {
        switch self {
        case .row(let data): data.count
        case .object(_, let size): size
        }
    }
}

/// A blob's row, without any bytes that are in the database.
struct BlobRow: Equatable {
    let object: ObjectName?
    let size: Int
}

/// Keeps a database's rows and a `BlobStore` in step: bytes are durable before a row names them.
/// `BlobSweeper` has the other half, that a row is gone for good before its bytes go.
package final class BlobKeeper: Sendable {
    /// Up to here a row is quicker than a file, and shares the flush of the append that names it.
    /// An index of each schema has this number too.
    package static let largestInRow: Int = 65_536
    /// Far less than the age at which an object with no row is swept away.
    private static let longestUploadSeconds: Int = 86_400

    package let store: any RelayStore
    /// Nil if all bytes stay in the database.
    let objects: (any BlobStore)?
    let placement: Placement?
    /// Set when there may be work for `BlobSweeper.tidy`.
    let isUntidy: Atomic<Bool> = Atomic(true)
    private let largestInRow: Int
    private let clock: any WallClock
    private let random: any RandomSource

    /// Throws if `objects` is not where this database keeps its blobs.
    package convenience init(
        store: any RelayStore, objects: (any BlobStore)?, largestInRow: Int = BlobKeeper.largestInRow,
        clock: any WallClock = SystemClock(), random: any RandomSource = SystemRandom()
    ) throws {
        self.init(
            store: store, objects: objects, placement: try Placement.establish(objects, for: store, random: random),
            largestInRow: largestInRow, clock: clock, random: random)
    }

    /// With its defaults, it is for work that needs no blob from outside the database.
    init(
        store: any RelayStore, objects: (any BlobStore)? = nil, placement: Placement? = nil,
        largestInRow: Int = BlobKeeper.largestInRow, clock: any WallClock = SystemClock(),
        random: any RandomSource = SystemRandom()
    ) {
        self.store = store
        self.objects = objects
        self.placement = placement
        self.largestInRow = largestInRow
        self.clock = clock
        self.random = random
    }

    /// Seconds since 1970.
    var now: Int { max(Int(clock.now), 0) / 1000 }

    /// Stores an object and removes it, to find keys that may only read before a device does.
    package func probe() throws { try objects?.remove(put([Blob([0])])) }

    func belongsOutside(_ blob: Blob) -> Bool { objects != nil && blob.data.count > largestInRow }

    /// Stores the blobs durably under new names, which it returns in order. No row names them yet.
    func put(_ blobs: [Blob]) throws -> [ObjectName] {
        guard !blobs.isEmpty else { return [] }
        let names: [ObjectName] = ObjectName.fresh(blobs.count, at: now, random: random)
        try requireObjects().put(zip(names, blobs).map { ($0, $1) })
        return names
    }

    /// Throws unless a row may name this object now. That stays true until the transaction ends.
    func admit(_ name: ObjectName, in transaction: RelayTransaction) throws {
        guard now - name.created < Self.longestUploadSeconds else {
            throw BlobStoreError("The clock jumped while a blob was being stored.")
        }
        try checkPlacement(in: transaction)
    }

    /// Has those of the objects removed that no row names. After a failure they are left to the sweep.
    func abandon(_ names: [ObjectName]) {
        guard !names.isEmpty else { return }
        try? store.write(durable: false) { transaction in
            for name in names { try transaction.doomUnlessNamed(name) }
        }
        isUntidy.store(true, ordering: .relaxed)
    }

    /// Nil if the object is not there, although the store is.
    func load(_ location: BlobLocation, hash: Digest) throws -> Bytes? {
        switch location {
        case .row(let data): return data
        case .object(let name, let size):
            if let data = try requireObjects().get(name, hash: hash) { return data.count == size ? data : nil }
            try checkMarker()
            return nil
        }
    }

    /// The name of the object, if a row names one that the store has lost.
    func lostObject(of row: BlobRow?) throws -> ObjectName? {
        guard let row, let name = row.object, try requireObjects().hasLost(name, size: row.size) else { return nil }
        try checkMarker()
        return name
    }

    /// If the row goes meanwhile, the object is left to the sweep.
    func putBack(_ blob: Blob, as name: ObjectName) throws { try requireObjects().put([(name, blob)]) }

    func checkMarker() throws {
        guard let objects, let placement else { return }
        guard let found = try objects.marker() else { throw placement.unmarked(objects) }
        guard found == placement.marker else { throw Placement.taken(objects) }
    }

    func checkPlacement(in transaction: RelayTransaction) throws {
        guard try transaction.heldSetting(.place) == placement else { throw Self.moved }
    }

    private func requireObjects() throws -> any BlobStore {
        guard let objects else { throw Self.moved }
        return objects
    }

    private static let moved: BlobStoreError = BlobStoreError(
        "The blobs are being moved, or have been. Once that is done, restart this relay with their new --blobs.")
}
