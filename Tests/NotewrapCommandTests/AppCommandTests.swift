import Foundation
import NotewrapTestSupport
import Testing

/// What an app in another language does through the command.
struct AppCommandTests {
    let world: World
    let a: Device
    let b: Device

    init() throws {
        world = try World()
        (a, b) = try world.pair(["n.md": "- [ ] milk\n\nHello\n"])
    }

    func put(_ text: String, on base: String?) throws -> Parsed {
        try a.json(["put", "n.md", "--based-on", #require(base)], input: Array(text.utf8))
    }

    func parsed(_ output: String) throws -> [Parsed] {
        try output.split(separator: "\n").map { try Parsed(Array($0.utf8)) }
    }

    func changes(_ arguments: String...) throws -> [Parsed] {
        try parsed(a.run(["changes"] + arguments).checked().text)
    }

    @Test func putMergesWithItsBaseAndGivesOneForItsOwnBytes() throws {
        var result = try put("- [ ] milk\n\nHello w\n", on: a.json("cat", "n.md")["base"].string)
        #expect(result["outcome"].string == "saved")
        try b.write("n.md", "- [x] milk\n\nHello\n")
        for device in [b, a] { try device.sync() }
        for ending in ["wor", "world"] {
            result = try put("- [ ] milk\n\nHello \(ending)\n", on: result["base"].string)
            #expect(result["outcome"].string == "merged")
        }
        #expect(a.files == ["n.md": "- [x] milk\n\nHello world\n"])
        try a.write("n.md", "- [x] milk\n\nHello moon\n")
        result = try put("- [ ] milk\n\nHello sun\n", on: result["base"].string)
        #expect(result["outcome"].string == "conflict")
        #expect(try a.read(#require(result["path"].string)) == "- [ ] milk\n\nHello sun\n")
    }

    @Test func aBadOrForeignBaseOrCursorChangesNothing() throws {
        let elsewhere = try World()
        let stranger = try elsewhere.create(files: ["n.md": "- [ ] milk\n\nHello\n"])
        let base = try #require(stranger.json("cat", "n.md")["base"].string)
        let cursor = try #require(parsed(stranger.run("changes").text).first?["cursor"].string)
        try a.fails(["put", "n.md", "--based-on", base], 2, "reload_needed")
        try a.fails(["put", "n.md", "--based-on", "nonsense"], 2, "usage")
        try a.fails(["changes", "--since", cursor], 2, "reload_needed")
        try a.fails(["changes", "--since", ""], 2, "usage")
        #expect(a.files == ["n.md": "- [ ] milk\n\nHello\n"])
    }

    @Test func changesListsEveryNoteAndThenWhatHappensInTheFolder() throws {
        let first = try #require(changes().first)
        #expect([first["kind"].string, first["path"].string, first["from"].string] == ["added", "n.md", nil])
        try a.shell("mv n.md m.md")
        let cursor = try #require(first["cursor"].string)
        let moved = try #require(changes("--since", cursor).first)
        #expect([moved["kind"].string, moved["path"].string, moved["from"].string] == ["moved", "m.md", "n.md"])
        #expect(moved["id"].string == first["id"].string)
        #expect(try changes("--since", #require(moved["cursor"].string)).isEmpty)
    }

    @Test func followHearsASyncInAnotherProcessAndEndsOnASignal() throws {
        let follower = try a.start(["changes", "--follow"])
        try eventually("the listing is printed") { follower.output.hasSuffix("\n") }
        try b.json("rm", "n.md")
        for device in [b, a] { try device.sync() }
        try eventually("the deletion is printed") { follower.output.contains("deleted") }
        #expect(follower.stop() == 0)
        #expect(try parsed(follower.output).map { $0["kind"].string } == ["added", "deleted"])
    }

    @Test func aCursorFromBeforeTheStateWasRestoredSaysToReload() throws {
        try a.json("folder", "detach")
        try a.shell("cp -a \"$NOTEWRAP_HOME\" ../saved")
        try a.put("x.md", "1")
        let cursor = try #require(changes().last?["cursor"].string)
        try a.shell("rm -r \"$NOTEWRAP_HOME\"; mv ../saved \"$NOTEWRAP_HOME\"")
        for name in ["y.md", "z.md"] { try a.put(name, "2") }
        try a.fails(["changes", "--since", cursor], 2, "reload_needed")
    }

    @Test func aCursorFromBeforeAMergedForkSaysToReload() throws {
        let restore = try world.relay.backUp()
        try a.put("x.md", "1")
        try a.sync()
        let cursor = try #require(changes().last?["cursor"].string)
        try restore()
        try b.put("y.md", "2")
        try b.sync()
        try a.json("repair")
        try a.fails(["changes", "--since", cursor], 2, "reload_needed")
        #expect(try changes().map { $0["path"].string } == ["n.md", "x.md", "y.md"])
    }
}
