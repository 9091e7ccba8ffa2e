import NotewrapProtocol
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct BackupTests {
    @Test(.needsPostgres, arguments: Storage.Kind.allCases) func backupUnderLoadServesFromTheOtherKindOfStore(
        from kind: Storage.Kind
    ) throws {
        let (source, target) = (try Storage(kind), try Storage(kind == .sqlite ? .postgres : .sqlite))
        let old = try Serving(source)
        let (writers, file) = (try Writers(6, at: old.endpoint), source.scratch["relay.backup"])
        let (ada, blob, nobody) = (try Owner(at: old.endpoint), noise(Limits.blob), Bytes("nobody".utf8).encoded)
        try ada.append(ada.change(naming: [blob]), blobs: [blob]).checked()
        try ada.append(ada.keyring([ada.laptop])).checked()
        try source.run("account", "quota", "ada", "2MB").checked()
        let backup = try Subprocess([Subprocess.product("notewrap-relay"), "backup", file] + source.options)
        for _ in 0..<200 where backup.isRunning { try writers.round() }
        try backup.wait().checked()

        try target.run("restore", file).checked()
        let new = try Serving(target)
        func salt(_ relay: Serving) throws -> PasswordParameters {
            (try relay.endpoint.call(.challenge, nobody).value() as Challenge).passwords
        }
        #expect(try salt(old) == salt(new))
        func listing(_ storage: Storage) throws -> Substring? {
            try storage.run("account", "list").text.split(separator: "\n").last
        }
        #expect(try listing(source) == listing(target))
        for owner in writers.owners + [ada] {
            let before = try owner.log()
            owner.relay = new.endpoint
            #expect(try owner.upload([1]).code == "bad_token")
            owner.token = try owner.token(of: owner.laptop)
            let after = try owner.log()
            #expect(before.entries.starts(with: after.entries) && after.slots == before.slots)
            #expect(after.entries.last?.header.hash == after.head.hash)
            let named = BlobNames(hashes: after.entries.flatMap(\.header.blobs))
            #expect(
                (try owner.relay.call(.missingBlobs, named.encoded, token: owner.token).value() as BlobNames).hashes
                    == [])
        }
        #expect(try ada.download(blob) == blob)
        #expect((try ada.logIn(as: ada.phone).value() as LoginReply).isFormerMember)
    }

    @Test(.needsPostgres) func devicesCarryOnAcrossKindsOfStoreWithNoRepair() throws {
        let (world, postgres) = (try World(), try Storage(.postgres))
        let (a, b) = try world.pair(["old.md": "before"])
        let program = Subprocess.product("notewrap-relay")
        func backUpAndGoOn(_ store: [String], writing name: String) throws -> String {
            let file = world.scratch[name + ".backup"]
            try Subprocess.run([program, "backup", file] + store).checked()
            try a.write(name, "after")
            try a.sync()
            return file
        }

        let first = try backUpAndGoOn(["--data", world.relay.data], writing: "one.md")
        try world.relay.whileStopped {
            try postgres.run("restore", first).checked()
            let moved = try Serving(postgres, port: world.relay.port)
            try a.sync()
            try b.sync()
            #expect(b.files == ["old.md": "before", "one.md": "after"])
            let second = try backUpAndGoOn(postgres.options, writing: "two.md")
            moved.process.stop()
            try Subprocess.run(["rm", "-r", world.relay.data]).checked()
            try Subprocess.run([program, "restore", second, "--data", world.relay.data]).checked()
        }
        try a.sync()
        try b.sync()
        #expect(b.files == ["old.md": "before", "one.md": "after", "two.md": "after"])
    }

    @Test func damagedBackupRestoresNothingAndNothingIsOverwritten() throws {
        let (served, target) = (try Served(), try Storage(.sqlite))
        try Writers(2, at: served.endpoint).round()
        let file = target.scratch["good"]
        try served.storage.run("backup", file).checked()
        #expect(try served.storage.run("backup", file).errors.contains("exists already"))
        #expect(try served.storage.run("restore", file).errors.contains("has accounts"))
        let good = try #require(target.scratch.bytes("good"))
        func changed(at index: Int) -> Bytes { good.enumerated().map { $0 == index ? ~$1 : $1 } }
        for (bytes, cause) in [
            ([], "not a Notewrap"), (changed(at: 22), "newer"), (changed(at: 23), "over the limit"),
            (changed(at: good.count - 100), "checksum"), (good + [0], "checksum"),
            (Bytes(good.dropLast(40)), "ends early"),
        ] {
            let result = try target.run("restore", target.scratch.write("bad", bytes))
            #expect(result.status == 1 && result.errors.contains(cause), "\(result.errors)")
        }
        #expect(try target.run("restore", file).text == "Restored 2 accounts.\n")
    }
}
