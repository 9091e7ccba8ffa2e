import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A device's signed word on what its notes were when it made a backup, unsent changes included.
///
/// It is no entry, so that whoever gets hold of a backup cannot append it to the log.
package struct Snapshot: Sendable, BinaryCodable {
    /// What is sealed in it.
    package struct Body: BinaryCodable {
        /// Milliseconds since 1970.
        let time: Int64
        /// Their contents are a manifest that lists every note, and cites only blobs.
        package let index: [BlobReference]

        package init(time: Int64, index: [BlobReference]) { (self.time, self.index) = (time, index) }

        package init(from reader: inout ByteReader) throws {
            self.init(time: try reader.signed(), index: try reader.list(max: Limits.blobsInEntry))
        }

        package func write(to writer: inout ByteWriter) {
            writer.signed(time)
            writer.list(index)
        }
    }

    let account: AccountName
    let vault: Digest
    let head: Position
    let writer: VerifyingKey
    let epoch: Int
    private let id: RandomID
    private let sealed: Bytes
    private var signature: Bytes = []

    package init(_ body: Body, of log: VerifiedLog, account: AccountName, sealer: Sealer, random: any RandomSource)
        throws
    {
        self.account = account
        vault = log.chain.vault
        head = log.chain.head
        writer = log.device.key
        epoch = sealer.epoch
        id = random.value()
        sealed = try sealer.seal(body.encoded, as: .backup, id: id, random: random)
        signature = try log.device.signing.sign(signedMessage)
    }

    var isSigned: Bool { writer.verifies(signature, of: signedMessage) }

    package func open(with sealer: Sealer) throws -> Body {
        try Body(decoding: sealer.open(sealed, as: .backup, id: id, limit: ChangeBody.sizeLimit))
    }

    private var signedMessage: Bytes { labelled("backup-snapshot", [ByteWriter.build(writeFields)]) }

    package init(from reader: inout ByteReader) throws {
        (account, vault, head) = (try reader.value(), try reader.value(), try reader.value())
        (writer, epoch, id) = (try reader.value(), try reader.number(), try reader.value())
        (sealed, signature) = (try reader.bytes(), try reader.fixed(SigningKey.signatureSize))
    }

    private func writeFields(to output: inout ByteWriter) {
        output.value(account)
        output.value(vault)
        output.value(head)
        output.value(writer)
        output.number(epoch)
        output.value(id)
        output.bytes(sealed)
    }

    package func write(to output: inout ByteWriter) {
        writeFields(to: &output)
        output.fixed(signature)
    }
}
