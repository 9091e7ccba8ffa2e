import NotewrapCrypto
import NotewrapSupport

package struct LogRequest: Sendable, BinaryCodable {
    package var from: Int
    /// Changes and checkpoints before this entry come without their bodies.
    package var bodiesFrom: Int
    /// The hash of the keyring entry whose slots the client has.
    package var slotsHeld: Digest
    /// How long to wait if the log ends just before `from`.
    package var waitSeconds: Int

    package init(from: Int, bodiesFrom: Int, slotsHeld: Digest, waitSeconds: Int) {
        self.from = from
        self.bodiesFrom = bodiesFrom
        self.slotsHeld = slotsHeld
        self.waitSeconds = waitSeconds
    }

    package init(from reader: inout ByteReader) throws {
        from = try reader.number()
        bodiesFrom = try reader.number()
        slotsHeld = try reader.value()
        waitSeconds = try reader.number(max: Limits.longPollSeconds)
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(from)
        writer.number(bodiesFrom)
        writer.value(slotsHeld)
        writer.number(waitSeconds)
    }
}

package struct LogPage: Sendable, BinaryCodable {
    package var vault: Digest
    package var head: Position
    package var entries: [Entry]
    /// The current slots, if the page reaches the head and the client lacks them.
    package var slots: [Bytes]

    package init(vault: Digest, head: Position, entries: [Entry], slots: [Bytes]) {
        self.vault = vault
        self.head = head
        self.entries = entries
        self.slots = slots
    }

    package init(from reader: inout ByteReader) throws {
        vault = try reader.value()
        head = try reader.value()
        entries = try reader.list(max: Limits.entriesInMessage)
        slots = try reader.list(max: Limits.members)
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(vault)
        writer.value(head)
        writer.list(entries)
        writer.list(slots)
    }
}

/// Stores all of it in one transaction, or nothing. The answer is the new head, as a `Position`.
package struct AppendRequest: Sendable, BinaryCodable {
    package var entries: [Entry]
    /// Slots that the keyring names after these entries. Each is known by its hash.
    package var slots: [Bytes]
    /// Blobs that ride along, to save a request.
    package var blobs: [Bytes]

    package init(entries: [Entry], slots: [Bytes], blobs: [Bytes]) {
        self.entries = entries
        self.slots = slots
        self.blobs = blobs
    }

    package init(from reader: inout ByteReader) throws {
        entries = try reader.list(max: Limits.entriesInMessage)
        slots = try reader.list(max: Limits.members)
        blobs = try reader.list(max: Limits.blobsInList)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(entries)
        writer.list(slots)
        writer.list(blobs)
    }
}

/// Asks which blobs are missing, and answers that; also asks for a download.
package struct BlobNames: Sendable, BinaryCodable {
    package var hashes: [Digest]

    package init(hashes: [Digest]) {
        self.hashes = hashes
    }

    package init(from reader: inout ByteReader) throws {
        hashes = try reader.list(max: Limits.blobsInList)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(hashes)
    }
}

/// An upload; or, in order, as many of the blobs asked for as fit, with an empty one for each that is missing.
package struct BlobBatch: Sendable, BinaryCodable {
    /// The same message, read without copying its blobs.
    package struct InPlace: BinaryCodable {
        package let blobs: [ArraySlice<UInt8>]

        package init(from reader: inout ByteReader) throws {
            blobs = try reader.list(max: Limits.blobsInList) { try $0.slice() }
        }

        package func write(to writer: inout ByteWriter) { writer.list(blobs.map(Bytes.init)) }
    }

    package var blobs: [Bytes]

    package init(blobs: [Bytes]) {
        self.blobs = blobs
    }

    package init(from reader: inout ByteReader) throws {
        blobs = try reader.list(max: Limits.blobsInList)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(blobs)
    }

    /// Joined, they are `encoded`. No blob is copied.
    package var encodedParts: [Bytes] { [blobs.count.encoded] + blobs.flatMap { [$0.count.encoded, $0] } }
}
