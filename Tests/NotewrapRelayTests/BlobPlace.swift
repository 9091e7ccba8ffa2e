import NotewrapTestSupport

/// A database and a store of blobs beside it.
enum BlobPlace: CaseIterable {
    case disk, sqliteAndS3, postgresAndS3

    /// `S3Tests` says so if some are left out.
    static let available = allCases.filter {
        $0 == .disk || (Seaweed.isInstalled && ($0 == .sqliteAndS3 || Cluster.programs != nil))
    }

    func storage() throws -> Storage {
        try Storage(self == .postgresAndS3 ? .postgres : .sqlite, bucket: self == .disk ? nil : Seaweed.newBucket())
    }
}
