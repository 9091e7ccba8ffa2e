import NotewrapProtocol
import NotewrapSupport

/// Packs blobs into upload messages, and keeps each message until it has been answered.
final class BlobQueue {
    private let next: () throws -> Bytes?
    /// The blob that did not fit in the last message.
    private var held: Bytes?
    private var unanswered: [Int: RequestBody] = [:]
    private var again: [Int] = []
    private var count: Int = 0

    init(next: @escaping () throws -> Bytes?) { self.next = next }

    func nextMessage() throws -> (number: Int, body: RequestBody)? {
        if let number = again.popLast(), let body = unanswered[number] { return (number, body) }
        var batch = BlobBatch(blobs: [])
        var room = Limits.messagePayload
        while batch.blobs.count < Limits.blobsInList, let blob = try held.take() ?? next() {
            room -= blob.count + 3
            guard room >= 0 || batch.blobs.isEmpty else {
                held = blob
                break
            }
            batch.blobs.append(blob)
        }
        guard !batch.blobs.isEmpty else { return nil }
        let body = RequestBody(parts: batch.encodedParts)
        count += 1
        unanswered[count] = body
        return (count, body)
    }

    func noteAnswer(to number: Int) { unanswered[number] = nil }

    func takeBackUnanswered() { again = unanswered.keys.sorted(by: >) }
}
