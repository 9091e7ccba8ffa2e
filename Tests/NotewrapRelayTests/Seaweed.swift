import Glibc
import NotewrapHTTPServer
import NotewrapS3
import NotewrapSupport
import NotewrapTestSupport
import Synchronization
import Testing

/// A place in an S3 store on loopback.
struct Bucket {
    static let (key, secret, readerKey) = ("TESTKEYOFTHERELAY", "test/secret+of-the-relay", "TESTKEYTHATREADS")
    /// It also blanks whatever the developer's own shell has set.
    static let environment = [
        "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": "", "AWS_REGION": "us-east-1",
        "AWS_CA_BUNDLE": "",
    ]

    let port: Int
    var place = "s3://notes/tests/" + noise(6).hex

    var endpoint: String { "http://127.0.0.1:\(port)" }

    var options: [String] { ["--blobs", place, "--s3-endpoint", endpoint] }

    func store(pageSize: Int = 1000, patience: Duration? = nil) throws -> S3BlobStore {
        var settings = try S3Client.Settings(
            address: S3Address(place, endpoint: endpoint, region: "us-east-1"),
            keys: S3Keys(id: Self.key, secret: Self.secret))
        settings.patience = patience ?? settings.patience
        return S3BlobStore(settings, pageSize: pageSize)
    }
}

/// A real SeaweedFS on loopback, with the bucket `notes`.
final class Seaweed: @unchecked Sendable {
    static let isInstalled = Subprocess.exists("weed")

    private static let services = ["master", "volume", "filer", "s3"]
    /// It takes seconds to start, so the tests that leave it running share one.
    private static let shared = Mutex<Seaweed?>(nil)

    private let scratch: Scratch
    private let ports: [Int]
    private var process: Subprocess?

    init() throws {
        scratch = try Scratch()
        ports = try freePorts(2 * Self.services.count)
        func identity(_ key: String, may actions: [String]) -> JSON {
            let keys: JSON = ["accessKey": .string(key), "secretKey": .string(Bucket.secret)]
            return ["name": .string(key), "credentials": .array([keys]), "actions": .array(actions.map(JSON.string))]
        }
        let users = [identity(Bucket.key, may: ["Admin"]), identity(Bucket.readerKey, may: ["Read", "List"])]
        try scratch.write("keys.json", (["identities": .array(users)] as JSON).text)
        try start()
    }

    deinit { kill() }

    static func newBucket() throws -> Bucket {
        try shared.withLock { shared in
            if let shared { return shared.newBucket() }
            let started = try Seaweed()
            shared = started
            atexit { Seaweed.shared.withLock { $0 = nil } }
            return started.newBucket()
        }
    }

    func newBucket() -> Bucket { Bucket(port: ports[6]) }

    func start() throws {
        let listeners = Self.services.enumerated().flatMap {
            ["-\($1).port=\(ports[2 * $0])", "-\($1).port.grpc=\(ports[2 * $0 + 1])"]
        }
        let process = try Subprocess(
            [
                "weed", "-logtostderr", "server", "-dir=" + scratch.path, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
                "-master.telemetry=false", "-master.electionTimeout=500ms", "-master.heartbeatInterval=100ms",
                "-master.volumeSizeLimitMB=64", "-volume.max=40",
                "-filer.localSocket=" + scratch["filer.sock"], "-s3", "-s3.localSocket=" + scratch["s3.sock"],
                "-s3.port.iceberg=0", "-s3.config=" + scratch["keys.json"],
            ] + listeners, environment: ["AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""])
        self.process = process
        try eventually("SeaweedFS takes an object", seconds: 120) {
            try #require(process.isRunning, "\(process.errors.suffix(2000))")
            usleep(200_000)
            _ = try put("notes", [])
            return try put("notes/ready", noise(100_000))
        }
    }

    func kill() { process.take()?.stop(SIGKILL) }

    private func put(_ path: String, _ body: Bytes) throws -> Bool {
        try Subprocess.run(
            [
                "curl", "-sf", "--noproxy", "*", "-X", "PUT", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u",
                Bucket.key + ":" + Bucket.secret, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-H",
                "Content-Type: application/octet-stream", "--data-binary", "@-", newBucket().endpoint + "/" + path,
            ], input: body
        ).status == 0
    }
}

/// For programs that cannot pick a free port by themselves. They are below the range of outgoing connections, so that
/// one is still free when its program starts again.
func freePorts(_ count: Int) throws -> [Int] {
    struct Silent: HTTPHandler {
        func screen(_ head: HTTPRequest) -> HTTPResponse? { .error(503, code: "", message: "") }
        func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {}
    }
    var held: [HTTPServer] = []
    try eventually("ports are free") {
        let port = Int.random(in: 20_000..<32_000)
        let server = try? HTTPServer(host: "127.0.0.1", port: port, limits: .init(bodySize: 0), handler: Silent())
        if let server { held.append(server) }
        return held.count == count
    }
    return held.map(\.port)
}

extension Trait where Self == ConditionTrait {
    static var needsSeaweed: Self { needs("SeaweedFS's weed on the PATH", Seaweed.isInstalled) }
}
