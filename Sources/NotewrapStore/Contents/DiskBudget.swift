import Glibc
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSystem

/// Refuses contents before they fill the state directory's disk, since even deleting them again would then fail.
struct DiskBudget {
    /// Large contents stop earlier, so that notes still fit.
    private static let reserveFromLarge: Int = 4 << 20
    private static let reserveFromSmall: Int = 512 << 10
    /// A byte goes into the write-ahead log, with its share of the tables' pages, and then into the file.
    private static let costOfByte: Int = 3
    /// The disk is looked at again after this much, since other programs use it too.
    private static let longestStride: Int = 192 << 20
    /// With this much free, a closer look is not worth its flush.
    private static let plenty: Int = 512 << 20

    private let database: Database
    private var room: Int = 0
    /// Also kept from large contents: a prune writes the whole index again before it frees anything.
    private var roomForIndex: Int = 0
    /// The cost of what was granted, and is not in the database yet.
    private var promised: Int = 0

    init(database: Database) { self.database = database }

    /// - Throws: `SystemError` with ENOSPC, which concerns this content alone.
    mutating func grant(_ size: Int) throws {
        if !fits(size) { try measure() }
        guard fits(size) else {
            database.hasLackedRoom = true
            throw SystemError(ENOSPC, "keep more in its state directory")
        }
        room -= size * Self.costOfByte
        promised += size * Self.costOfByte
    }

    mutating func noteStored(_ size: Int) { promised = max(promised - size * Self.costOfByte, 0) }

    private func fits(_ size: Int) -> Bool {
        let reserve: Int = size < Piece.smallestChunk ? Self.reserveFromSmall : Self.reserveFromLarge + roomForIndex
        return size * Self.costOfByte + reserve <= room
    }

    private mutating func measure() throws {
        guard let free = database.freeBytes, free - promised < Self.plenty, let measured = try database.room() else {
            (room, roomForIndex) = (Self.longestStride, 0)
            return
        }
        let index: Int? = try database.first("SELECT coalesce(sum(length(sealed)), 0) FROM records") { $0.int(0) }
        roomForIndex = 2 * (index ?? 0)
        room = min(measured - promised, Self.longestStride + roomForIndex)
    }
}
