import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// What every store of blobs must do, by itself and behind the relay's routes.
@Suite struct BlobStoreContractTests {
    @Test(arguments: BlobPlace.available) func objectsAreStoredListedAndRemoved(in place: BlobPlace) throws {
        let storage = try place.storage()
        var store = try #require(try storage.objects())
        if let bucket = storage.bucket { store = try bucket.store(pageSize: 2) }
        #expect(try store.marker() == nil)
        #expect(try store.names() == [])
        try store.setMarker([1, 2, 3])
        #expect(try store.marker() == [1, 2, 3])

        let blobs = [1, 70_000, Limits.blob].map { Blob(noise($0)) }
        let names = blobs.flatMap { _ in ObjectName.fresh(1, at: 1_800_000_000, random: SystemRandom()) }
        try store.put(zip(names, blobs).map { ($0, $1) })
        #expect(try store.names() == names.sorted())
        #expect(try store.names().allSatisfy { $0.created == 1_800_000_000 })
        for (name, blob) in zip(names, blobs) { #expect(try store.get(name, hash: blob.hash) == Bytes(blob.data)) }

        try store.remove([names[0]])
        try store.remove([names[0], names[1]])
        #expect(try store.get(names[0], hash: blobs[0].hash) == nil)
        #expect(try store.names() == [names[2]])
        try store.setMarker(nil)
        #expect(try store.marker() == nil)
    }

    @Test(arguments: BlobPlace.available) func onlyLargeBlobsLeaveTheDatabaseAndEachOnce(in place: BlobPlace) throws {
        let served = try Served(place.storage())
        let ada = try Owner(at: served.endpoint)
        let (small, large) = (noise(BlobKeeper.largestInRow), noise(BlobKeeper.largestInRow + 1))
        try ada.upload(small, large, large).checked()
        try ada.append(ada.change(naming: [small, large]), blobs: [large]).checked()
        #expect(try served.storage.objectNames().count == 1)
        #expect(try served.storage.number("SELECT sum(length(data)) FROM blob_data") == small.count)

        let request = BlobNames(hashes: [Digest(of: large), .zero, Digest(of: small)])
        let batch: BlobBatch = try ada.relay.call(.downloadBlobs, request.encoded, token: ada.token).value()
        #expect(batch.blobs == [large, [], small])
        #expect(try Owner("bob", at: served.endpoint).download(large) == [])
    }

    @Test(arguments: BlobPlace.available) func refusedAndRacingUploadsLeaveNoObject(in place: BlobPlace) throws {
        let served = try Served(place.storage())
        let (ada, blob, refused) = (try Owner(at: served.endpoint), noise(200_000), noise(200_000))
        let wires = try (0..<6).map { _ in
            try ada.relay.start(.uploadBlobs, BlobBatch(blobs: [blob]).encoded, token: ada.token)
        }
        for wire in wires { try wire.reply().checked() }
        let late = try ada.change(naming: [refused])
        try ada.append(ada.change(naming: [blob])).checked()
        #expect(try ada.append(late, blobs: [refused]).code == "head_moved")
        #expect(try ada.append(ada.change(naming: [refused, [1]]), blobs: [refused]).code == "missing_blobs")
        #expect(try served.relay.setQuota(300_000, of: ada.name))
        #expect(try ada.upload(refused).code == "quota_full")

        try eventually("only the named object is left") { try served.storage.objectNames().count == 1 }
        #expect(try ada.download(blob) == blob)
    }

    @Test(arguments: BlobPlace.available) func pruneExpiryAndDeletionRemoveTheBytes(in place: BlobPlace) throws {
        let served = try Served(place.storage())
        let ada = try Owner(at: served.endpoint)
        let (dead, live) = (try ada.attach(), try ada.attach())
        // So many that the list is an object itself.
        let kept = [Digest(of: live)] + (0..<2100).map { _ in SystemRandom().value() }
        try ada.prune(keeping: kept).checked()
        try eventually("the pruned object is gone") { try served.storage.objectNames().count == 2 }
        #expect(try ada.download(dead) == [])
        #expect(try ada.download(live) == live)

        try ada.upload(dead).checked()
        #expect(try ada.download(dead) == dead)
        served.clock.advance(seconds: Relay.unnamedBlobDays * 86_400 + 1)
        #expect(try served.relay.sweep() == 1)
        try eventually("the expired object is gone") { try served.storage.objectNames().count == 2 }

        try served.storage.run("account", "delete", "ada", "--yes").checked()
        #expect(try served.storage.objectNames() == [])
    }

    @Test(arguments: BlobPlace.available) func straysGoAfterSevenDaysAndNothingElseDoes(in place: BlobPlace) throws {
        let served = try Served(place.storage())
        let ada = try Owner(at: served.endpoint)
        let blob = try ada.attach()
        let named = try served.storage.objectNames()
        let strays = ObjectName.fresh(70, at: Int(served.clock.now / 1000), random: SystemRandom())
        try served.storage.objects()?.put(strays.map { ($0, Blob([1])) })

        served.clock.advance(seconds: BlobSweeper.strayDays * 86_400)
        try served.relay.sweep()
        #expect(try served.storage.objectNames().count == 71)
        served.clock.advance(seconds: 86_400)
        try served.relay.sweep()
        #expect(try served.storage.objectNames() == named)
        ada.token = try ada.token(of: ada.laptop)
        #expect(try ada.download(blob) == blob)
    }

    @Test(arguments: BlobPlace.available) func noBytesAreDeletedDuringABackup(in place: BlobPlace) throws {
        let served = try Served(place.storage())
        let ada = try Owner(at: served.endpoint)
        try ada.attach()
        try served.storage.open().whileBackingUp {
            try ada.prune(keeping: [.zero]).checked()
            try served.relay.sweep()
            #expect(try served.storage.objectNames().count == 1)
        }
        try eventually("the deletion is caught up on") { try served.storage.objectNames() == [] }
    }

    @Test(arguments: BlobPlace.available) func backupRestoresWholeOrLeavesNoObject(in place: BlobPlace) throws {
        let (served, target) = (try Served(place.storage()), try place.storage())
        let ada = try Owner(at: served.endpoint)
        let blobs = try [900, 100_000, Limits.blob].map { try ada.attach(size: $0) }
        try served.storage.run("backup", target.scratch["good"]).checked()
        let cut = try target.scratch.write("cut", #require(target.scratch.bytes("good")).dropLast())
        #expect(try target.run("restore", cut).status == 1)
        #expect(try target.objectNames() == [])

        try target.run("restore", target.scratch["good"]).checked()
        #expect(try target.objectNames().count == 2)
        let restored = try Served(target)
        ada.relay = restored.endpoint
        ada.token = try ada.token(of: ada.laptop)
        for blob in blobs { #expect(try ada.download(blob) == blob) }
        #expect(try restored.used() == served.used())
    }

    @Test(arguments: BlobPlace.available) func lostObjectIsMissingLoggedAndFailsABackup(in place: BlobPlace) throws {
        let storage = try place.storage()
        let relay = try Serving(storage)
        let ada = try Owner(at: relay.endpoint)
        let lost = try ada.attach()
        let names = try storage.objectNames()
        let other = try ada.attach()
        try storage.objects()?.remove(names)
        #expect(try ada.download(lost) == [])
        #expect(try ada.download(other) == other)
        #expect(relay.process.errors.contains("has lost \(names[0].path)"))
        let backup = try storage.run("backup", storage.scratch["backup"])
        #expect(backup.status == 1)
        #expect(backup.errors.contains("lost 1 of its blobs"))
        #expect(try Storage(.sqlite).run("restore", storage.scratch["backup"]).text == "Restored 1 account.\n")
    }

    @Test(arguments: BlobPlace.available) func placeOfAnotherDatabaseIsNeverSwept(in place: BlobPlace) throws {
        let served = try Served(place.storage())
        try Owner(at: served.endpoint).attach()
        let (objects, other) = (try #require(try served.storage.objects()), try Storage(.sqlite))
        let marker = try objects.marker()
        #expect(throws: BlobStoreError.self) { try BlobKeeper(store: other.open(), objects: objects) }

        for wrong in [nil, Bytes("another".utf8)] {
            try objects.setMarker(wrong)
            #expect(throws: BlobStoreError.self) { try BlobKeeper(store: other.open(), objects: objects) }
            #expect(throws: BlobStoreError.self) { try served.relay.sweep() }
            let refusal = try served.storage.run("backup", other.scratch["backup"])
            #expect(refusal.errors.contains(wrong == nil ? "marker is not there" : "another database"))
        }
        try objects.setMarker(marker)
        try served.relay.sweep()
        #expect(try objects.names().count == 1)
    }

    @Test(arguments: BlobPlace.available) func largeBlobsInRowsMoveOutWhileTheRelayServes(in place: BlobPlace) throws {
        let storage = try place.storage()
        let before = try RelayServer(
            relay: Relay(store: storage.open(), configuration: .init(openSignUp: true)), host: "127.0.0.1", port: 0,
            settings: RelayServer.Settings(), log: EventLog { _ in })
        let ada = try Owner(at: Endpoint(port: before.port))
        let blobs = try (0..<10).map { _ in try ada.attach(size: 300_000) }
        before.stop()

        let relay = try Serving(storage)
        ada.relay = relay.endpoint
        try eventually("no blob is left in a row") {
            for blob in blobs { #expect(try ada.download(blob) == blob) }
            return try storage.number("SELECT count(*) FROM blob_data") == 0
        }
        #expect(try storage.objectNames().count == 10)
        guard storage.cluster == nil else { return }
        try eventually("the file has shrunk") { storage.scratch.bytes("data/relay.db")?.count ?? .max < 500_000 }
    }
}
