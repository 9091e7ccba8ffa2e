import NotewrapTestSupport
import Testing

struct PrivateNoteTests {
    private static let listing = "stat -c '%a %n' d d/n.md key open.md run | xargs"
    private static let modes = "700 d 644 d/n.md 600 key 644 open.md 700 run\n"

    let world: World
    let a: Device
    let b: Device

    init() throws {
        world = try World()
        (a, b) = try world.pair(["d/n.md": "n", "key": "k", "open.md": "o", "run": "r"])
        try a.shell("chmod 700 d run; chmod 600 key; notewrap sync")
    }

    @Test func modesFollowTheFlagBothWays() throws {
        #expect(try b.shell("umask 022; notewrap sync > /dev/null; " + Self.listing) == Self.modes)
        try b.shell("chmod 755 d run; chmod 644 key; notewrap sync")
        #expect(
            try a.shell("umask 022; notewrap sync > /dev/null; " + Self.listing)
                == "755 d 644 d/n.md 644 key 644 open.md 755 run\n")
    }

    @Test func largeAttachmentArrivesPrivate() throws {
        try a.shell("(umask 077; head -c 20000000 /dev/urandom > large); notewrap sync")
        #expect(try b.shell("umask 022; notewrap sync > /dev/null; stat -c %a large") == "600\n")
    }

    @Test func extractKeepsPrivateNotesPrivate() throws {
        _ = try world.byRecoveryCode
        let extract = "notewrap backup ../file; notewrap extract ../file ../out --recovery-code-file ../code"
        #expect(try a.shell("umask 022; { \(extract); } > /dev/null; cd ../out; " + Self.listing) == Self.modes)
    }

    @Test func deviceWithAStrictUmaskMakesNothingPrivateByReceivingIt() throws {
        try a.shell("mkdir e; echo new > e/new.md; notewrap sync")
        try b.shell("umask 077; notewrap sync; notewrap sync; echo more >> e/new.md; notewrap sync")
        #expect(try a.shell("notewrap sync > /dev/null; stat -c %a e e/new.md | xargs") == "755 644\n")
    }
}
