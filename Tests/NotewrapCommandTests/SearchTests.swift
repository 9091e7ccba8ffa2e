import Foundation
import NotewrapTestSupport
import Testing

struct SearchTests {
    private func found(_ device: Device, _ arguments: String...) throws -> [String] {
        try device.json(["search"] + arguments).items.map {
            "\($0["path"].string ?? ""):\($0["line"].int ?? 0):\($0["text"].string ?? "")"
        }
    }

    @Test func linesAreFoundOfflineWhateverTheirCaseOrSpelling() throws {
        let world = try World()
        let a = try world.create(files: [
            "b.md": "Oat milk, more milk\r\n\r\nbread\r\nMILK", "lists/a.md": "Straße İİİ\nCAFE\u{301} a.c\nmilk\n",
            "empty.md": "",
        ])
        world.relay.stop()
        try a.write("unsynced.md", bytes: [0xff] + " Milk\n".utf8)
        try a.write("photo.png", bytes: "milk".utf8 + [0])
        #expect(
            try found(a, "milk") == [
                "b.md:1:Oat milk, more milk", "b.md:4:MILK", "lists/a.md:3:milk", "unsynced.md:1:\u{fffd} Milk",
            ])
        #expect(try found(a, "MILK", "--match-case") == ["b.md:4:MILK"])
        #expect(try found(a, "milk", "lists/") == ["lists/a.md:3:milk"])
        #expect(try found(a, "caf\u{e9}") == ["lists/a.md:2:CAFE\u{301} a.c"] && found(a, "STRASSE").count == 1)
        #expect(try found(a, "a.c").count == 1 && found(a, "m.lk").isEmpty)
        try a.fails(["search", ""], 2, "usage")
        try a.fails(["search", "milk", "nowhere"], 2, "not_found")
    }

    @Test func resultsAreEscapedAndBounded() throws {
        let filler = String(repeating: "é", count: 2_000_000)
        let a = try World().create(files: [
            "odd\u{1b}.md": "needle\t\u{1b}[2J\n", "long.md": filler + "haystack" + filler,
            "many.md": String(repeating: "q\n", count: 100_001),
        ])
        #expect(try a.run("search", "needle").checked().text == "odd\\x1b.md:1:needle\t\\x1b[2J\n")
        let excerpt = try #require(a.json("search", "haystack").items.first?["text"].string)
        #expect(excerpt.count == 302 && excerpt.contains("éhaystacké") && excerpt.hasPrefix("…"))
        let many = try a.run("search", "q").checked()
        #expect(many.output.count { $0 == 0x0a } == 100_000 && many.errors.contains("Only 100000"))
    }
}
