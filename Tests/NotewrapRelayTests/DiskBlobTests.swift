import Glibc
import NotewrapRelay
import NotewrapTestSupport
import Testing

@Suite struct DiskBlobTests {
    @Test(.needs("strace", Subprocess.exists("strace"))) func fileAndFolderAreFlushedBeforeTheRowIsWritten() throws {
        let storage = try Storage(.sqlite)
        let trace = ["strace", "-Dfy", "-e", "trace=fsync,fdatasync,pwrite64", "-o", storage.scratch["trace"]]
        let relay = try Serving(storage, through: trace)
        let ada = try Owner(at: relay.endpoint)
        func calls() -> [Substring] { storage.scratch.text("trace")?.split(separator: "\n") ?? [] }
        try ada.upload(noise(5000)).checked()
        try ada.upload(noise(100_000), noise(100_000)).checked()

        let names = try storage.objectNames()
        let first = try #require(calls().firstIndex { $0.contains("/blobs/" + names[0].folder) })
        let touched = calls()[(first - 1)...].compactMap { $0.firstMatch(of: /(\w+)\(\d+<.*?\/data\/(.*?)>/) }
            .map { "\($0.1) \($0.2)" }
        #expect(touched.first == "fsync blobs")
        #expect(touched.dropFirst().prefix(2).sorted() == names.map { "fsync blobs/" + $0.path })
        #expect(touched.dropFirst(3).prefix(2) == ["fsync blobs/" + names[0].folder, "pwrite64 relay.db-wal"])
    }

    @Test func folderThatIsAwayAcknowledgesNothingAndLosesNothing() throws {
        let storage = try Storage(.sqlite)
        let relay = try Serving(storage)
        let (ada, path) = (try Owner(at: relay.endpoint), storage.scratch["data/blobs"])
        let blob = try ada.attach()
        try #require(rename(path, path + ".away") == 0 && mkdir(path, 0o700) == 0)
        #expect(try ada.upload(noise(100_000)).status == 503)
        #expect(
            try ada.relay.call(.downloadBlobs, ada.request(for: .downloadBlobs, about: blob), token: ada.token).status
                == 503)
        try ada.append(ada.change()).checked()
        try #require(rename(path + ".away", path) == 0)
        #expect(try ada.download(blob) == blob)
        try ada.attach()
    }

    @Test func emptyDatabaseBesideOldBlobsStopsServe() throws {
        let storage = try Storage(.sqlite)
        let relay = try Serving(storage)
        try Owner(at: relay.endpoint).attach()
        relay.process.stop()
        for name in ["relay.db", "relay.db-wal", "relay.db-shm"] { unlink(storage.scratch["data/" + name]) }
        let result = try storage.run("serve", "--listen", "127.0.0.1:0")
        #expect(result.status == 1)
        #expect(result.errors.contains("holds the blobs of another database"))
        #expect(try storage.objectNames().count == 1)
    }

    @Test func filesThatAreNotObjectsAreLeftAlone() throws {
        let served = try Served()
        let old = String(repeating: "0", count: 32)
        let foreign = ["00/notes.txt", "01/" + old, old, "other/00/" + old].map { "data/blobs/" + $0 }
        for name in foreign + ["data/blobs/00/" + old] { try served.storage.scratch.write(name, "x") }
        try served.relay.sweep()
        #expect(foreign.allSatisfy(served.storage.scratch.exists))
        #expect(!served.storage.scratch.exists("data/blobs/00/" + old))
    }
}
