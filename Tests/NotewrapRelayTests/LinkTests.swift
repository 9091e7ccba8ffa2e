import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import Testing

@Suite struct LinkTests {
    private struct PairingDetails: LinkDetails {
        static let kind = "pair"

        init() {}
        init(from reader: inout ByteReader) throws {}
        func write(to writer: inout ByteWriter) {}
    }

    /// Made with Python from the description in formats.md.
    private static let vector =
        "notewrap:invite:04F6GX3ME1SKMBSFE9JPRRBS5SJQGRBDE1P6ABKFE9KKME1M70T03AXBNENTQAXB"
        + "NENTQAXBNENTQAXBNENTQAXBNENTQAXBNENTQAXBG2JAFPG60H1MYH25GV76TMG"
    private static let fingerprint = "sha256:" + String(repeating: "ab", count: 32)

    private func refusal(of text: String) -> String {
        #expect(throws: VaultError.self) { try Invitation(link: text) }?.message ?? ""
    }

    @Test func linkIsWrittenAndReadAsTheManualSays() throws {
        let link = InviteLink(
            url: "https://relay.example.org:8484", pin: KeyPin(Self.fingerprint), expires: 1_800_000_000,
            details: InviteDetails(code: "CODE"))
        #expect(link.text == Self.vector)
        let invitation = try Invitation(link: Self.vector)
        #expect(invitation.relay.absoluteString == "https://relay.example.org:8484")
        #expect(try invitation.connection.relayKey == RelayKey(Self.fingerprint))
        #expect(invitation.code == "CODE")
        #expect(invitation.expires == Date(timeIntervalSince1970: 1_800_000_000))
        #expect(!"\(invitation)".contains("CODE"))
    }

    @Test func caseAndLineBreaksDoNotCount() throws {
        let broken = " " + Self.vector.prefix(60) + "\r\n  " + Self.vector.dropFirst(60) + "\n"
        for text in [Self.vector.uppercased(), Self.vector.lowercased(), broken] {
            #expect(try Invitation(link: text).code == "CODE")
        }
    }

    @Test(arguments: [("\"", "\""), ("'", "'."), ("<", ">"), ("“", ".”"), ("`", "`"), ("", "."), ("> ", "")])
    func punctuationAroundALinkDoesNotCount(before: String, after: String) throws {
        #expect(Invitation.isLink(before + Self.vector + after))
        #expect(try Invitation(link: before + Self.vector + after).code == "CODE")
    }

    @Test func linkThatIsCutAnywhereSaysSo() {
        for length in "notewrap:".count..<Self.vector.count {
            #expect(refusal(of: String(Self.vector.prefix(length))).contains("cut short"))
        }
    }

    @Test func noWrongCharacterGivesALink() {
        for place in "notewrap:".count..<Self.vector.count {
            var letters = Array(Self.vector)
            letters[place] = letters[place] == "Z" ? "Y" : "Z"
            #expect(refusal(of: String(letters)).contains("a character in it is wrong"))
        }
    }

    @Test func linkOfAnotherKindOrVersionSaysSo() {
        let pairing = Link(url: "https://a", pin: nil, expires: 0, details: PairingDetails())
        #expect(refusal(of: pairing.text).contains("not an invitation"))
        let check = Digest(of: labelled("link", [Bytes("invite".utf8), [2]])).bytes.prefix(4)
        #expect(refusal(of: "notewrap:invite:" + CrockfordBase32.encode([2] + check)).contains("newer Notewrap"))
    }

    @Test(arguments: ["https://a#sha256:00", "https://user@a", "file:///etc", "https://a/\u{1b}[2J", "http://a"])
    func linkCannotBringAnAddressThatCouldNotBeTyped(url: String) {
        let link = InviteLink(url: url, pin: KeyPin(Self.fingerprint), expires: 0, details: InviteDetails(code: ""))
        #expect(refusal(of: link.text).contains("address"))
    }

    @Test func hostCalledNotewrapIsNoLink() { #expect(!Invitation.isLink("notewrap:8484")) }
}
