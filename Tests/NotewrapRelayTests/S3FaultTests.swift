import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapS3
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// An S3 store that misbehaves.
@Suite struct S3FaultTests {
    let s3: FaultyS3
    let name = ObjectName.fresh(1, at: 0, random: SystemRandom())[0]
    let blob = Blob(noise(1000))

    init() throws { s3 = try FaultyS3() }

    @Test(arguments: [
        FaultyS3.Fault.error(503, "SlowDown"), .error(500, "InternalError"), .error(200, "InternalError"),
        .error(400, "RequestTimeout"), .answer(502, "<html>"), .answer(200, "<ListBucketResult><Contents>"),
    ])
    func passingFaultIsTriedAgain(fault: FaultyS3.Fault) throws {
        let store = try s3.bucket.store()
        s3.state.faults = [fault]
        try store.put([(name, blob)])
        s3.state.faults = [fault]
        #expect(try store.get(name, hash: blob.hash) == Bytes(blob.data))
        s3.state.faults = [fault]
        #expect(try store.names() == [name])
        s3.state.faults = [fault]
        try store.remove([name])
        #expect(s3.state.objects.isEmpty)
    }

    @Test(arguments: [
        (FaultyS3.Fault.error(403, "AccessDenied"), 1, "Check the keys"),
        (.error(301, "PermanentRedirect"), 1, "AWS_REGION"),
        (.error(404, "NoSuchBucket"), 1, "bucket's name"), (.answer(404, "not S3"), 1, "--s3-endpoint"),
        (.error(403, Bucket.key), 1, "403"), (.error(503, "SlowDown"), 4, "503 SlowDown"),
        (.answer(200, "other bytes"), 4, "wrong bytes"),
    ])
    func lastingFaultIsNamedAndNeverTakenForAMissingBlob(fault: FaultyS3.Fault, tries: Int, words: String) throws {
        s3.fail(with: fault)
        let error = try #require(throws: BlobStoreError.self) { try s3.bucket.store().get(name, hash: blob.hash) }
        #expect(error.description.contains(words))
        #expect(!error.description.contains(Bucket.key))
        #expect(s3.state.requests.count == tries)
    }

    @Test func silentStoreIsGivenUpOn() throws {
        s3.fail(with: .silence)
        let store = try s3.bucket.store(patience: .milliseconds(300))
        let error = try #require(throws: BlobStoreError.self) { try store.put([(name, blob)]) }
        #expect(error.description.contains("Timeout"))
    }

    @Test func blobThatLooksLikeAnErrorIsABlob() throws {
        let (store, odd) = (try s3.bucket.store(), Blob(Bytes("<Error><Code>NoSuchKey</Code></Error>".utf8)))
        try store.put([(name, odd)])
        #expect(try store.get(name, hash: odd.hash) == Bytes(odd.data))
    }

    @Test func listingFollowsItsTokensButNotInACircle() throws {
        let page = FaultyS3.Fault.answer(
            200,
            "<ListBucketResult xmlns=\"x\"><IsTruncated>true</IsTruncated>"
                + "<NextContinuationToken>1/a+b&amp;c&#61;</NextContinuationToken></ListBucketResult>")
        let store = try s3.bucket.store()
        try store.put([(name, blob)])
        s3.state.faults = [page]
        #expect(try store.names() == [name])
        #expect(s3.state.requests.last?.query["continuation-token"] == "1/a+b&c=")
        s3.fail(with: page)
        #expect(throws: BlobStoreError.self) { try store.names() }
    }

    @Test func sessionTokenAndBodyAreSigned() throws {
        let settings = try S3Client.Settings(
            address: S3Address(s3.bucket.place, endpoint: s3.bucket.endpoint, region: "eu-west-1"),
            keys: S3Keys(id: Bucket.key, secret: Bucket.secret, sessionToken: "to/ken="))
        try S3BlobStore(settings).put([(name, blob)])
        let headers = try #require(s3.state.requests.first?.headers)
        #expect(headers["x-amz-security-token"] == "to/ken=")
        #expect(headers["x-amz-content-sha256"] == blob.hash.description)
        let signed = "content-type;host;x-amz-content-sha256;x-amz-date;x-amz-security-token,"
        #expect(headers["authorization"]?.contains("/eu-west-1/s3/aws4_request, SignedHeaders=" + signed) == true)
    }

    @Test(arguments: [FaultyS3.Fault.error(503, "SlowDown"), .answer(200, "other bytes")])
    func relayAcknowledgesNothingServesSmallChangesAndRecovers(fault: FaultyS3.Fault) throws {
        let relay = try Serving(Storage(.sqlite, bucket: s3.bucket))
        let ada = try Owner(at: relay.endpoint)
        let (old, new) = (try ada.attach(), noise(100_000))
        s3.fail(with: fault)
        #expect(try ada.upload(new).status == 503)
        #expect(try ada.append(ada.change(naming: [new])).code == "missing_blobs")
        let request = try ada.request(for: .downloadBlobs, about: old)
        #expect(try ada.relay.call(.downloadBlobs, request, token: ada.token).status == 503)
        try ada.attach(size: 1000)

        s3.fail(with: nil)
        try ada.upload(new).checked()
        #expect(try ada.download(old) == old)
        #expect(relay.process.errors.contains("storage_failed"))
        #expect(!relay.process.errors.contains(Bucket.key))
    }

    @Test(arguments: [
        ("s3://notes", "eu-west-1", "https://notes.s3.eu-west-1.amazonaws.com/"),
        ("s3://my.notes/a/", "us-east-1", "https://s3.us-east-1.amazonaws.com/my.notes/"),
    ])
    func amazonsAddressComesFromTheBucketAndRegion(place: String, region: String, url: String) throws {
        #expect(try S3Address(place, endpoint: nil, region: region).bucketURL == url)
    }

    @Test func badOptionsAreRefusedBeforeAnyRequest() throws {
        let storage = try Storage(.sqlite)
        func serve(_ place: String, at endpoint: String, _ environment: [String: String] = [:]) throws -> String {
            let command = [Subprocess.product("notewrap-relay"), "serve", "--listen", "127.0.0.1:0"]
            let result = try Subprocess.run(
                command + storage.options + ["--blobs", place, "--s3-endpoint", endpoint],
                environment: Bucket.environment.merging(environment) { $1 })
            #expect(result.status == 2)
            #expect(!result.errors.contains("hunter2"))
            return result.errors
        }
        let endpoint = s3.bucket.endpoint
        for place in ["notes", "s3://", "s3:///a", "s3://notes/../a", "s3://notes/a b", "s3://a:hunter2@notes"] {
            #expect(try serve(place, at: endpoint).contains("s3://BUCKET/PREFIX"))
        }
        let host = "127.0.0.1:\(s3.bucket.port)"
        for wrong in [host, "ftp://" + host, "http://a:hunter2@" + host, endpoint + "/notes"] {
            #expect(try serve("s3://notes", at: wrong).contains("--s3-endpoint takes"))
        }
        for (variable, value) in [("AWS_ACCESS_KEY_ID", ""), ("AWS_SESSION_TOKEN", "hunter2\n"), ("AWS_REGION", "a:b")]
        {
            #expect(try serve("s3://notes", at: endpoint, [variable: value]).contains(variable))
        }
        #expect(s3.state.requests.isEmpty)
        #expect(!storage.scratch.exists("data/relay.db"))
    }
}
