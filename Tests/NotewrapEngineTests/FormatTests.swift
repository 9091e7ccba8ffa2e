import Notewrap
import NotewrapCrypto
import NotewrapKeys
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct FormatTests {
    @Test(
        arguments: [
            [0x80, 0x00], [0x80], [], [0x01, 0x00], Bytes(repeating: 0xff, count: 10),
            Bytes(repeating: 0xff, count: 8) + [0x7f],
        ] as [Bytes])
    func numberHasOneEncoding(_ bytes: Bytes) { #expect(throws: FormatError.self) { try Int(decoding: bytes) } }

    @Test(arguments: [
        "", "{", "[1,]", #"{"a":1,"a":2}"#, "01", "1.5", "-", #""\ud800""#, "\"\n\"", "1 1",
        String(repeating: "[", count: 99),
    ])
    func malformedJSONIsRefused(_ text: String) {
        #expect(throws: FormatError.self) { try JSON(parsing: Bytes(text.utf8)) }
    }

    @Test func everyShortPathIsJudgedByItsNames() {
        var paths = [""]
        for _ in 0..<7 { paths = [""] + paths.flatMap { [$0 + "a", $0 + ".", $0 + "/"] } }
        let misjudged = paths.filter { path in
            let names = path.split(separator: "/", omittingEmptySubsequences: false)
            return names.contains { $0 == "" || $0 == "." || $0 == ".." }
                == (NotePath(bytes: Bytes(path.utf8)).problem == nil)
        }
        #expect(paths.count == 3280 && misjudged.isEmpty)
    }

    @Test func jsonKeepsTextAndOrder() throws {
        let json: JSON = ["z": "\"\\\n\u{1b}é😀", "a": .array([1, .null, .bool(true)])]
        #expect(json.text == #"{"z":"\"\\\n\u001bé😀","a":[1,null,true]}"#)
        #expect(try JSON(parsing: Bytes(json.text.utf8)) == json)
        #expect(try JSON(parsing: Bytes(#" "\ud83d\uDE00" "#.utf8)) == "😀")
    }

    @Test func printableTextCannotDriveATerminal() {
        #expect(
            (Bytes("a\n\u{1b}[2J\\é\u{202e}".utf8) + [0xff, 0xc3]).printable == #"a\n\x1b[2J\\é\xe2\x80\xae\xff\xc3"#)
    }

    @Test func paddingLeavesFewSizesAndCostsLittle() throws {
        let sizes = Set(stride(from: 0, to: 1_000_000, by: 37).map(Envelope.paddedSize))
        #expect(sizes.count < 250 && sizes.min() == 1024)
        #expect(
            stride(from: 1024, to: 1_000_000, by: 37).allSatisfy {
                ($0...$0 + $0 / 16).contains(Envelope.paddedSize($0))
            })
        let fullest = Envelope.pack(Chance(seed: 1).bytes(Piece.sizeLimit))
        #expect(Cobblestone.sealedSize(of: fullest.count) <= Limits.blob)
    }

    @Test func damagedMessagesNeverTrap() throws {
        let lab = try Lab()
        let page = try lab.a.perform {
            try $0.link.client().readLog(LogRequest(from: 0, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0))
        }
        var manifest: Bytes = []
        try lab.a.perform { try $0.store.history.replay(through: .max) { _, found, _ in manifest = found.encoded } }
        var refused = 0
        for _ in 0..<3000 {
            func damaged(_ bytes: Bytes) -> Bytes {
                var copy = bytes
                copy[lab.chance.below(min(copy.count, 600))] = lab.chance.oneIn(2) ? 0xff : lab.chance.bytes(1)[0]
                return lab.chance.oneIn(4) ? Bytes(copy.prefix(lab.chance.below(copy.count))) : copy
            }
            if (try? LogPage(decoding: damaged(page.encoded))) == nil { refused += 1 }
            if (try? Manifest(decoding: damaged(manifest))) == nil { refused += 1 }
            if (try? KeyringBody(decoding: damaged(page.entries[1].body ?? []))) == nil { refused += 1 }
        }
        #expect(refused > 2000)
    }

    @Test func removalWithoutANewKeyIsRefused() throws {
        let lab = try Lab()
        var (chain, roster) = (try lab.a.chain, try lab.a.perform { try $0.store.rosters.latest() })
        roster.seats.removeLast()
        let entry = try roster.sign(after: chain, by: lab.owner, present: [], held: [], random: lab.chance).entry
        #expect(
            #expect(throws: ChainError.self) { try chain.append(entry) }?.reason
                == "removes a member without a new epoch")
    }

    @Test func recoveryCodeForgivesHowItIsTypedAndNamesEveryTypo() throws {
        let code = RecoveryCode(random: Chance(seed: 3))
        let sloppy = code.text.lowercased().replacing("0", with: "O").replacing("1", with: "l").replacing(
            "-", with: " – ")
        #expect(try RecoveryCode("  " + sloppy + "\r\n") == code)
        for place in code.text.indices where code.text[place] != "-" {
            let typo = code.text.replacingCharacters(at: place, with: code.text[place] == "A" ? "B" : "A")
            #expect(
                #expect(throws: CredentialError.self) { try RecoveryCode(typo) }?.description.contains("typo") == true)
        }
        #expect(!"\(code)".contains(code.text.prefix(5)))
    }

    @Test(arguments: [
        "short", "aaaaaaaaaaaaaaaa", "1234567890123456", "Password123456!", "qwertyuiopasdfgh", "abcdabcdabcdabcd",
        "lovelace1815lovelace",
    ])
    func weakPasswordIsRefused(_ text: String) {
        #expect(Password.problem(withNew: text, account: "lovelace") != nil)
    }

    @Test(arguments: ["marble otter quietly juggles", "q7#Lm2!vZp9w", "我的猫喜欢吃鱼和睡觉", "Straßenbahn grün Öl"])
    func soundPasswordIsAccepted(_ text: String) {
        #expect(Password.problem(withNew: text, account: "lovelace") == nil)
    }

    @Test func passwordIsTheSameHoweverItIsComposedButDiffersByAccount() throws {
        func derive(_ text: String, _ account: String) throws -> SecretBytes {
            try PasswordKDF.argon2id(memoryKiB: 65_536, passes: 3, lanes: 4).derive(
                Password(text), salt: [1], account: account)
        }
        let composed = try derive("caf\u{e9}", "ada")
        #expect(try composed == derive("cafe\u{301}", "ada") && composed != derive("caf\u{e9}", "bob"))
    }

    @Test(arguments: ["kekIvHex", "wrappedKeyHex"]) func tamperedRecordFailsAuthentication(field: String) throws {
        let (kek, key) = (SecretKey<KeyEncryption>(), SecretKey<Void>().secret)
        var record = try WrappedKey.recoveryCode.wrap(key, under: kek, random: SystemRandom())
        #expect(try WrappedKey.unwrap(record, under: kek) == key)
        let place = try #require(record.firstRange(of: Bytes(field.utf8))).upperBound + 3
        record[place] = record[place] == 0x30 ? 0x31 : 0x30
        #expect(throws: CryptoError.authenticationFailed) { try WrappedKey.unwrap(record, under: kek) }
    }
}

extension String {
    fileprivate func replacingCharacters(at place: Index, with text: String) -> String {
        self[..<place] + text + self[index(after: place)...]
    }

    @Test func fullestKeyringFitsAndTakesNoFurtherMember() throws {
        let lab = try Lab()
        let more = try (3..<Limits.members).map { _ in try SimulatedDevice.credential(lab.chance) }
        try lab.a.perform { jobs in
            try jobs.membership.change(by: lab.owner, present: more) { roster in
                for keys in more { try roster.add(keys, label: "extra", time: 0) }
            }
        }
        try lab.b.sync()
        #expect(try lab.b.perform { try $0.store.rosters.latest().seats.count } == 200)
        #expect(failure { _ = try lab.enrolCredential() } == .invalidInput)
    }
}
