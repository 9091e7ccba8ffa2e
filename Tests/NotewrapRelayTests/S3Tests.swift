import Glibc
import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// What is particular to S3. `BlobStoreContractTests` has the rest, and leaves S3 out whenever this suite is skipped.
@Suite(.needsSeaweed) struct S3Tests {
    @Test(arguments: [
        ("AWS_ACCESS_KEY_ID", "hunter2hunter2", "Check AWS_ACCESS_KEY_ID"),
        ("AWS_SECRET_ACCESS_KEY", "hunter2hunter2", "Check AWS_SECRET_ACCESS_KEY"),
        ("AWS_ACCESS_KEY_ID", Bucket.readerKey, "AccessDenied"),
        ("NOTEWRAP_RELAY_BLOBS", "s3://absent/a", "NoSuchBucket"),
    ])
    func wrongBucketOrKeyStopsServeAndIsNamed(variable: String, value: String, words: String) throws {
        let (bucket, storage) = (try Seaweed.newBucket(), try Storage(.sqlite))
        _ = try BlobKeeper(store: storage.open(), objects: bucket.store())
        let own = ["NOTEWRAP_RELAY_BLOBS": bucket.place, "NOTEWRAP_RELAY_S3_ENDPOINT": bucket.endpoint]
        let result = try Subprocess.run(
            [Subprocess.product("notewrap-relay"), "serve", "--listen", "127.0.0.1:0"] + storage.options,
            environment: Bucket.environment.merging(own) { $1 }.merging([variable: value]) { $1 })
        #expect(result.status == 1)
        #expect(result.errors.contains(words), "\(result.errors)")
        for secret in ["hunter2", Bucket.key, Bucket.readerKey, Bucket.secret] {
            #expect(!result.errors.contains(secret))
        }
    }

    @Test(.needsPostgres, .needsNginx) func replicasLoseNoAcknowledgedBlobWhileEachPartIsKilled() throws {
        let seaweed = try Seaweed()
        let storage = try Storage(.postgres, bucket: seaweed.newBucket())
        let (cluster, ports) = (try #require(storage.cluster), try freePorts(2))
        var replicas = try ports.map { try Serving(storage, port: $0) }
        let nginx = try Nginx(replicas.map(\.endpoint))
        let (world, url) = (try World(), "http://127.0.0.1:\(nginx.endpoint.port)/notes")
        let (a, b) = (world.device("a"), world.device("b"))
        try a.write("photo.jpg", bytes: noise(1_000_000))
        try a.json(a.enrolment("init", relay: url) + world.byPassword)
        let outages: [(kill: () -> Void, mend: () throws -> Void)] = [
            ({ replicas[0].process.stop(SIGKILL) }, { replicas[0] = try Serving(storage, port: ports[0]) }),
            (cluster.crash, cluster.start), (seaweed.kill, seaweed.start),
        ]

        var acknowledged: [(owner: Owner, blob: Bytes)] = []
        for (round, outage) in outages.enumerated() {
            // One account uploads, another has its prune carried out, and a real device syncs.
            let ada = try Owner("uploader\(round)", at: replicas[0].endpoint)
            let bea = try Owner("pruner\(round)", at: replicas[0].endpoint)
            acknowledged.append((bea, try bea.attach()))
            for _ in 0..<8 { try bea.attach() }
            try a.write("photo.jpg", bytes: noise(8_000_000))
            let before = try storage.number("SELECT count(*) FROM blobs")
            let sync = try a.start(["sync"])
            try eventually("the device is uploading") { try storage.number("SELECT count(*) FROM blobs") != before }
            let blobs = (0..<12).map { _ in noise(300_000) }
            let wires = try blobs.enumerated().map {
                try replicas[$0 % 2].endpoint.start(.uploadBlobs, BlobBatch(blobs: [$1]).encoded, token: ada.token)
            }
            try bea.prune(keeping: [Digest(of: acknowledged[acknowledged.count - 1].blob)]).checked()
            try eventually("an upload is answered") { wires.contains(where: \.hasNews) }
            outage.kill()
            acknowledged += zip(wires, blobs).filter { $0.0.reply().status == 200 }.map { (ada, $0.1) }
            _ = try sync.wait()
            try outage.mend()
            try eventually("the device gets through again") { try a.run("sync").status == 0 }
            for (owner, blob) in acknowledged { #expect(try owner.download(blob) == blob) }
        }
        #expect(acknowledged.count >= 6)
        try a.json(["prune", "--keep", "0", "--yes"] + world.byPassword)

        let (store, clock) = (try storage.open(), ManualClock())
        clock.sleep(milliseconds: Int(time(nil) + 8 * 86_400) * 1000 - Int(clock.now))
        let blobs = try BlobKeeper(store: store, objects: storage.objects(), clock: clock)
        try Relay(store: store, blobs: blobs, clock: clock).sweep()
        let named = try cluster.sql("SELECT encode(object, 'hex') FROM blobs WHERE object IS NOT NULL ORDER BY object")
        try eventually("no stray is left") { try storage.objectNames().map { "\($0)\n" }.joined() == named }
        try b.json(b.enrolment("join", relay: url) + world.byPassword)
        #expect(b.bytes("photo.jpg") == a.bytes("photo.jpg"))
        for device in [a, b] { try device.json("verify") }
        withExtendedLifetime((seaweed, nginx, replicas)) {}
    }
}
