import NotewrapTestSupport
import Testing

struct PathOperandTests {
    let world: World
    let a: Device

    init() throws {
        world = try World()
        a = try world.create(files: ["a.md": "top\n", "work/a.md": "work\n"])
    }

    @Test(arguments: [
        ("a.md", "top\n"), ("./a.md", "work\n"), ("../a.md", "top\n"), ("\"$PWD/a.md\"", "work\n"),
        ("./../work//a.md", "work\n"),
    ])
    func onlyADotOrASlashMakesAPathAPlaceInTheFolder(operand: String, text: String) throws {
        #expect(try a.shell("cd work; notewrap cat \(operand)") == text)
    }

    @Test func rmInASubfolderDeletesTheNoteThatIsThere() throws {
        try a.shell("cd work; notewrap rm ./a.md")
        #expect(a.read("work/a.md") == nil)
        #expect(a.read("a.md") == "top\n")
    }

    @Test func aDotListsTheCurrentFolder() throws {
        #expect(try a.shell("cd work; notewrap ls .") == "work/a.md\n")
    }

    @Test func aLinkToTheFolderLeadsIntoIt() throws {
        #expect(try a.shell("ln -s \"$PWD\" ../link; cd ..; notewrap cat ./link/work/a.md") == "work\n")
    }

    @Test func aPlaceOutsideTheFolderIsRefused() throws {
        let said = try a.shell("cd ..; notewrap rm ./a.md 2>&1 || true")
        #expect(said.contains("is not in the folder"))
        #expect(a.read("a.md") == "top\n")
    }
}
