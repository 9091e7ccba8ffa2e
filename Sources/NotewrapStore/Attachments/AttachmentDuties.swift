import NotewrapCrypto
import NotewrapSupport

/// What this device keeps of attachments, and what it has still to do about them. A change goes with the next commit.
package struct AttachmentDuties {
    package struct State: Equatable, BinaryCodable {
        /// Nil to keep every attachment.
        package var cacheLimit: Int?
        /// No content from format 1, which does not say what is an attachment, is still taken for text.
        var isSorted: Bool = false
        /// Some live attachment may not have been fetched.
        package var mayLack: Bool = false
        /// The relay may have lost attachments.
        package var mustResupply: Bool = false
        /// A new device would still start from format 1, and so download every attachment.
        package var wantsCheckpoint: Bool = false
        /// The relay has entries of format 1 without their attachments, which only a checkpoint gets others past.
        package var owesCheckpoint: Bool = false
        /// This device has refilled or repaired the relay, and the others may not know that it lacks attachments.
        package var owesLossNotice: Bool = false
        /// Blobs that the relay could not give to the last `verify`, although it may say that it has them.
        package var spoiltBlobs: [Digest] = []

        package func write(to writer: inout ByteWriter) {
            writer.optional(cacheLimit)
            for flag in [isSorted, mayLack, mustResupply, wantsCheckpoint, owesCheckpoint, owesLossNotice] {
                writer.flag(flag)
            }
            writer.list(spoiltBlobs)
        }
    }

    let record: SealedValue<State>
    package let transaction: Transaction

    package var value: State { get throws { try record.get() ?? State() } }

    /// Use it inside a transaction.
    package func update(_ change: (inout State) -> Void) throws {
        var next = try value
        change(&next)
        if try next != value { record.set(next) }
    }

    /// Call before this device gives a relay back what it has lost.
    package func expectLosses() throws {
        try commit(durable: true) { ($0.mustResupply, $0.owesLossNotice) = (true, true) }
    }

    /// As `update`, in a transaction of its own.
    package func commit(durable: Bool = false, _ change: (inout State) -> Void) throws {
        try transaction.write(durable: durable) { try update(change) }
    }
}

extension AttachmentDuties.State {
    package init(from reader: inout ByteReader) throws {
        try self.init(
            cacheLimit: reader.optional(), isSorted: reader.flag(), mayLack: reader.flag(), mustResupply: reader.flag(),
            wantsCheckpoint: reader.flag(), owesCheckpoint: reader.flag(), owesLossNotice: reader.flag(),
            spoiltBlobs: reader.list())
    }
}
