import NotewrapCrypto
import NotewrapProtocol
import NotewrapS3
import NotewrapSupport

/// Text that comes from outside: a pasted link, the address in a login, a relay's header and an S3 store's XML.
struct TextProbes {
    private let pin: KeyPin
    private let links: [InviteLink]

    init() throws {
        pin = try KeyPin(decoding: Digest(of: [1]).bytes)
        links = [pin, nil].map {
            InviteLink(url: "https://[::1]:8484", pin: $0, expires: 1_800_000_000, details: InviteDetails(code: "7QK2"))
        }
    }

    var all: [Probe] { [pastedLink, linkBody, addressee, usage, document, escapedValue] }

    private var pastedLink: Probe {
        let texts: [String] = links.map(\.text)
        return Probe("link", seeds: (texts + [" " + texts[0].uppercased() + "\r\n"]).map { Bytes($0.utf8) }) { input in
            let link: InviteLink? = try unlessRefused(with: LinkProblem.self) { try InviteLink(input.text) }
            try require(link.map { texts.contains($0.text) } ?? true, "damage never gives another link")
            return link != nil
        }
    }

    /// Adds the checksum, which the fuzzer would not find.
    private var linkBody: Probe {
        let bodies: [Bytes] = links.compactMap { CrockfordBase32.decode(Bytes($0.text.utf8.dropFirst(16))) }
        return Probe("link's body", seeds: bodies.map { Bytes($0.dropLast(4)) }) { input in
            let check: Bytes = Digest(of: labelled("link", [Bytes("invite".utf8), input])).bytes
            let text: String = "notewrap:invite:" + CrockfordBase32.encode(input + check.prefix(4))
            let link: InviteLink? = try unlessRefused(with: LinkProblem.self) { try InviteLink(text) }
            try require(link == nil || link?.text == text, "a link has one encoding")
            return link != nil
        }
    }

    private var addressee: Probe {
        let seeds: [String] = ["https://Relay.example.org./notes", "https://[fe80::1%25eth0]:8484#\(pin)"]
        return Probe("addressee", seeds: seeds.map { Bytes($0.utf8) }) { input in
            let addressee: Addressee = Addressee(input.text)
            try require(Addressee(addressee.text) == addressee, "an addressee can be written again")
            try require(addressee.isAt(addressee.url), "an address is itself")
            guard let host = addressee.host else { return false }
            try require(!host.utf8.contains(where: "/@#?%\\ \0".utf8.contains), "a host is nothing but a host")
            return true
        }
    }

    private var usage: Probe {
        Probe("usage header", seeds: [Bytes("1234/10737418240".utf8)]) { input in
            guard let usage = Usage(header: input.text) else { return false }
            try require(Usage(decoding: usage.encoded) == usage, "a device can store what it was told")
            try require(usage.room > 0 || usage.isNearlyFull, "a full account gets the advice")
            return true
        }
    }

    private var document: Probe {
        let seeds: [String] = [
            #"<?xml version="1.0"?><Error><Code>SlowDown</Code><Message>a &amp; b</Message></Error>"#,
            #"<ListBucketResult xmlns="x"><Contents><Key>a/&#x41;&#66;</Key></Contents></ListBucketResult>"#,
        ]
        return Probe("S3 document", seeds: seeds.map { Bytes($0.utf8) }) { input in
            for root in ["Error", "ListBucketResult"] {
                guard let document = S3Document(input, root: root) else { continue }
                try require(input.firstRange(of: "/\(root)>".utf8) != nil, "an answer that broke off is refused")
                let size: Int = ["Code", "Key"].flatMap(document.values).reduce(0) { $0 + $1.utf8.count }
                // A byte that is not UTF-8 becomes three.
                try require(size <= 3 * input.count, "no entity expands")
                return true
            }
            return false
        }
    }

    private var escapedValue: Probe {
        Probe("S3 value", seeds: [Bytes("a<b>&amp;</Key>'\"é\n".utf8)]) { input in
            let names: [Unicode.Scalar: String] = [
                "&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "&#10;", "'": "&#x27;",
            ]
            let escaped: String = input.text.unicodeScalars.map { names[$0] ?? String($0) }.joined()
            let bytes: Bytes = Bytes("<List><Key>\(escaped)</Key></List>".utf8)
            let values: [String]? = S3Document(bytes, root: "List")?.values(of: "Key")
            try require(values?.map { Bytes($0.utf8) } == [Bytes(input.text.utf8)], "a value is read as it was written")
            return true
        }
    }
}
