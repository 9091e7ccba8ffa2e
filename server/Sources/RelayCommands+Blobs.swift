import NotewrapCommandLine
import NotewrapRelay
import NotewrapSupport

extension RelayCommands {
    private static let progressStep: Int = 1 << 30

    @Sendable static func moveBlobs(_ arguments: Arguments) throws {
        let place: String = try arguments.required(.target)
        let source: (any BlobStore)? = try arguments.blobStore(arguments[.blobs])
        let target: (any BlobStore)? = try arguments.blobStore(place)
        let store: any RelayStore = try arguments.store(creating: false)
        var total: Int = 0
        let leftover: String? = try BlobMover(store: store, from: source, to: target).run { size in
            total += size
            if total % progressStep < size { printError("Copied \(total.asSize).") }
        }
        store.tidy()
        if let leftover {
            printError("warning: copies that the relay no longer uses are left at \(leftover.printable). Delete them.")
        }
        let options: String = place == Arguments.localBlobs ? "no --blobs" : target?.options.printable ?? ""
        try printLine("The blobs are in \(target?.description ?? "the database"). Start the relay with \(options).")
    }
}
