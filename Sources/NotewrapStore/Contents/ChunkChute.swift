import Glibc
import NotewrapCrypto
import NotewrapSupport
import Synchronization

/// Carries attachments' chunks, sealed, from the workers that hash them to a thread that sends them.
///
/// It never makes a worker wait, since a scan holds the folder's lock. A chunk that finds no room goes up with the push.
package final class ChunkChute: Sendable {
    private struct Load {
        var room: Int = 0
        var blobs: [Bytes] = []
    }

    /// As many as may be on their way to the relay at once.
    private static let capacity: Int = 12
    /// The sender may lack only a core. If it is waiting for the link, yielding to it takes no time.
    private static let mostYields: Int = 16

    private let sealer: Sealer
    private let random: any RandomSource
    private let load: Mutex<Load> = Mutex(Load())

    package init(sealer: Sealer, random: any RandomSource) {
        self.sealer = sealer
        self.random = random
    }

    package var isEmpty: Bool { load.withLock { $0.blobs.isEmpty } }

    /// Until then it takes nothing. Call it once.
    package func open() { load.withLock { $0.room = Self.capacity } }

    package func take() -> Bytes? {
        load.withLock { load in
            guard !load.blobs.isEmpty else { return nil }
            load.room += 1
            return load.blobs.removeFirst()
        }
    }

    /// Gives the place that the chunk will have if it gets to the relay, or nil if there is no room for it.
    func offer(_ bytes: ArraySlice<UInt8>, as chunk: Content) throws -> Piece? {
        var yields: Int = 0
        while !claimRoom() {
            guard yields < Self.mostYields else { return nil }
            yields += 1
            sched_yield()
        }
        let (reference, blob) = try sealer.blob(of: bytes, random: random)
        load.withLock { $0.blobs.append(blob) }
        return Piece(content: chunk, container: .attachment(reference), offset: 0)
    }

    private func claimRoom() -> Bool {
        load.withLock { load in
            guard load.room > 0 else { return false }
            load.room -= 1
            return true
        }
    }
}
