import NotewrapRelay
import NotewrapTestSupport
import Testing

/// A database and a store of blobs beside it.
enum BlobPlace: CaseIterable {
    case disk

    static let available = allCases

    func storage() throws -> Storage { try Storage(.sqlite) }
}
