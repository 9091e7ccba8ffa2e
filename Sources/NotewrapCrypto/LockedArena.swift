import Glibc
import Synchronization

/// Slots for small secrets, in pages that are locked against swap and left out of core dumps.
///
/// Keys come and go for every record, so slots are pooled: taking one makes no system call.
enum LockedArena {
    private static let slotSize: Int = 128
    private static let slabSize: Int = 16 * 1024
    /// The app may need the rest of its allowance of locked memory.
    private static let slabLimit: Int = 64

    private static let pool: Mutex<(free: [UInt], slabsLeft: Int)> = Mutex(([], slabLimit))

    /// Nil if the secret is too large, or the system locks no more.
    static func take(_ count: Int) -> UnsafeMutableRawBufferPointer? {
        guard count <= slotSize else { return nil }
        let address: UInt? = pool.withLock { pool in
            if pool.free.isEmpty, pool.slabsLeft > 0 {
                pool.free = newSlots()
                pool.slabsLeft = pool.free.isEmpty ? 0 : pool.slabsLeft - 1
            }
            return pool.free.popLast()
        }
        return address.map { UnsafeMutableRawBufferPointer(start: .init(bitPattern: $0), count: count) }
    }

    static func giveBack(_ slot: UnsafeMutableRawBufferPointer) {
        let address = UInt(bitPattern: slot.baseAddress)
        pool.withLock { $0.free.append(address) }
    }

    private static func newSlots() -> [UInt] {
        let slab = mmap(nil, slabSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        guard slab != MAP_FAILED else { return [] }
        guard mlock(slab, slabSize) == 0 else {
            munmap(slab, slabSize)
            return []
        }
        madvise(slab, slabSize, MADV_DONTDUMP)
        return stride(from: 0, to: slabSize, by: slotSize).map { UInt(bitPattern: slab) + UInt($0) }
    }
}
