import Glibc
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSystem

/// Refuses contents before they fill the state directory's disk, since even deleting them again would then fail.
struct DiskBudget {
    /// Large contents stop earlier, so that notes still fit.
    private static let reserveFromLarge: Int = 2 << 20
    private static let reserveFromSmall: Int = 256 << 10
    /// The disk is looked at again after this much, since other programs use it too.
    private static let longestStride: Int = 64 << 20

    private let database: Database
    private var room: Int = 0
    /// Granted, and not in the database yet.
    private var promised: Int = 0

    init(database: Database) { self.database = database }

    /// - Throws: `SystemError` with ENOSPC, which concerns this content alone.
    mutating func grant(_ size: Int) throws {
        let needed = size + (size < Piece.smallestChunk ? Self.reserveFromSmall : Self.reserveFromLarge)
        if room < needed { room = try database.room(upTo: Self.longestStride + promised) - promised }
        guard room >= needed else {
            database.hasLackedRoom = true
            throw SystemError(ENOSPC, "keep more in its state directory")
        }
        room -= size
        promised += size
    }

    mutating func noteStored(_ size: Int) { promised = max(promised - size, 0) }
}
