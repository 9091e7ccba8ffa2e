import NotewrapCommandLine
import NotewrapRelay
import NotewrapS3

extension Arguments {
    static let localBlobs: String = "local"

    /// For the commands that read, write or delete blobs.
    func blobs(creating: Bool) throws -> BlobKeeper {
        let objects: (any BlobStore)? = try blobStore(self[.blobs])
        return try BlobKeeper(store: store(creating: creating), objects: objects)
    }

    /// Nil if the place is the database itself.
    func blobStore(_ place: String?) throws -> (any BlobStore)? {
        guard let place, place != Self.localBlobs else {
            return has(.database) ? nil : self[.data].map(DiskBlobStore.init)
        }
        do {
            return S3BlobStore(try s3Settings(place))
        } catch let error as BlobStoreError {
            throw UsageError(error.description)
        }
    }

    private func s3Settings(_ place: String) throws -> S3Client.Settings {
        let address: S3Address = try S3Address(
            place,
            endpoint: self[.s3Endpoint] ?? environmentValue("AWS_ENDPOINT_URL_S3")
                ?? environmentValue("AWS_ENDPOINT_URL"),
            region: environmentValue("AWS_REGION") ?? environmentValue("AWS_DEFAULT_REGION") ?? "us-east-1")
        guard let id = environmentValue("AWS_ACCESS_KEY_ID"), let secret = environmentValue("AWS_SECRET_ACCESS_KEY")
        else { throw UsageError("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to keys for \(address).") }
        let keys: S3Keys = try S3Keys(id: id, secret: secret, sessionToken: environmentValue("AWS_SESSION_TOKEN"))
        var settings: S3Client.Settings = S3Client.Settings(address: address, keys: keys)
        settings.authoritiesFile = environmentValue("AWS_CA_BUNDLE")
        return settings
    }
}
