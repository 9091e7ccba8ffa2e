import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct BlobMoveTests {
    private func expectServed(_ blobs: [Bytes], to ada: Owner, from storage: Storage) throws {
        let relay = try Serving(storage)
        ada.relay = relay.endpoint
        for blob in blobs { #expect(try ada.download(blob) == blob) }
        withExtendedLifetime(relay) {}
    }

    private func refusalToServe(_ storage: Storage) throws -> String {
        let result = try storage.run("serve", "--listen", "127.0.0.1:0")
        #expect(result.status == 1)
        return result.errors
    }

    @Test(.needsSeaweed, arguments: Storage.Kind.available) func blobsGoThereAndBack(on kind: Storage.Kind) throws {
        let (storage, first, second) = (try Storage(kind), try Seaweed.newBucket(), try Seaweed.newBucket())
        let relay = try Serving(storage)
        let ada = try Owner(at: relay.endpoint)
        let blobs = try (0..<20).map { try ada.attach(size: $0 == 0 ? 100 : 70_000) }
        relay.process.stop()

        for _ in 0..<2 {
            try storage.run("blobs", "move", "--to", first.place, "--s3-endpoint", first.endpoint).checked()
        }
        #expect(try refusalToServe(storage).contains("Give --blobs \(first.place) --s3-endpoint \(first.endpoint)."))
        #expect(try storage.objects()?.names() ?? [] == [])
        #expect(try storage.number("SELECT count(*) FROM blob_data") == 1)
        storage.bucket = first
        try expectServed(blobs, to: ada, from: storage)

        try storage.run("blobs", "move", "--to", second.place).checked()
        #expect(try first.store().names() == [])
        #expect(try refusalToServe(storage).contains(second.place))
        storage.bucket = second
        try storage.run("blobs", "move", "--to", "local").checked()
        #expect(try second.store().names() == [])
        #expect(try second.store().marker() == nil)
        storage.bucket = nil
        try expectServed(blobs, to: ada, from: storage)
    }

    @Test func moveThatFailsAtAnyRequestResumes() throws {
        let (storage, s3) = (try Storage(.sqlite), try FaultyS3())
        let relay = try Serving(storage)
        let ada = try Owner(at: relay.endpoint)
        let blobs = try (0..<18).map { _ in try ada.attach(size: 70_000) }
        relay.process.stop()
        let (store, disk, remote) = (try storage.open(), try #require(try storage.objects()), try s3.bucket.store())
        let names = try disk.names()

        for (source, target): (any BlobStore, any BlobStore) in [(disk, remote), (remote, disk)] {
            var failures = 0
            try eventually("the move gets through") {
                s3.fail(with: .error(403, "AccessDenied"), after: failures)
                failures += 1
                return (try? BlobMover(store: store, from: source, to: target).run() == nil) ?? false
            }
            s3.fail(with: nil)
            #expect(failures > 16)
            #expect(try source.names() == [])
            #expect(try target.names() == names)
        }
        try expectServed(blobs, to: ada, from: storage)
    }

    @Test func relayThatServesOnStoresNothingInTheOldPlace() throws {
        let (storage, s3) = (try Storage(.sqlite), try FaultyS3())
        let relay = try Serving(storage)
        let ada = try Owner(at: relay.endpoint)
        let blob = try ada.attach()
        let mover = try BlobMover(store: storage.open(), from: storage.objects(), to: s3.bucket.store())
        let leftover = try mover.run { _ in
            #expect(try ada.upload(noise(100_000)).status == 503)
            #expect(try ada.download(blob) == blob)
            try ada.attach(size: 100)
        }
        #expect(leftover == nil)
        #expect(try ada.upload(noise(100_000)).status == 503)
        let request = try ada.request(for: .downloadBlobs, about: blob)
        #expect(try ada.relay.call(.downloadBlobs, request, token: ada.token).status == 503)
        #expect(try storage.objectNames() == [])
        relay.process.stop()
        storage.bucket = s3.bucket
        try withExtendedLifetime(s3) { try expectServed([blob], to: ada, from: storage) }
    }

    @Test func damagedObjectStopsTheMoveWhichCanBeCalledOff() throws {
        let (storage, s3) = (try Storage(.sqlite), try FaultyS3())
        let relay = try Serving(storage)
        let ada = try Owner(at: relay.endpoint)
        let blob = try ada.attach()
        relay.process.stop()
        let file = try "data/blobs/" + storage.objectNames()[0].path
        try storage.scratch.write(file, blob.reversed())
        let stopped = try storage.run("blobs", "move", "--to", s3.bucket.place, "--s3-endpoint", s3.bucket.endpoint)
        #expect(stopped.errors.contains("lost or damaged"))
        #expect(try refusalToServe(storage).contains("has not finished"))
        #expect(try storage.run("blobs", "move", "--to", "local").checked().errors.contains(s3.bucket.place))
        try storage.scratch.write(file, blob)
        try expectServed([blob], to: ada, from: storage)
    }

    @Test func neitherAnotherRelaysPlaceNorItsOwnUnderAnotherNameIsEmptied() throws {
        let (s3, other) = (try FaultyS3(), try Served())
        let served = try Served(Storage(.sqlite, bucket: s3.bucket))
        try Owner(at: served.endpoint).attach()
        let refused = try other.storage.run(
            "blobs", "move", "--to", s3.bucket.place, "--s3-endpoint", s3.bucket.endpoint)
        #expect(refused.errors.contains("another database"))
        // This store serves one bucket under any name of that length.
        try served.storage.run("blobs", "move", "--to", "s3://alias/relay").checked()
        #expect(try s3.bucket.store().names().count == 1)
    }
}
