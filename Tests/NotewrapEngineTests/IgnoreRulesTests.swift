import Notewrap
import NotewrapFolder
import NotewrapSupport
import NotewrapTestSupport
import Testing

struct IgnoreRulesTests {
    private static let paths = [
        "a.md", "b.txt", "#x", "!y", "sp ace", "d/a.md", "d/b.txt", "d/e/a.md", "d/e/f/g.md", "e/a.md", "x/d/a.md",
        "x/e", "1.md", "é.md", "a-b", "[x]",
    ]

    @Test(
        .needs("git", Subprocess.exists("git")),
        arguments: [
            "*.md", "/a.md", "d/", "e/", "d/a.md", "d/*", "d/**", "**/e", "d/**/a.md", "*.md\n!d/a.md", "d\n!d/a.md",
            "d/*\n!d/e", "?.md", "[a-b].*", "[!a].*",
            "[[:digit:]].md", "\\#x\n\\!y", "#x", "sp ace  ", "a**", "*/a.md", "[", "a[-]b", "\\[x]", "/d/e/", "**",
            "/*\n!/d",
        ])
    func rulesMeanWhatTheyDoToGit(_ text: String) throws {
        let scratch = try Scratch()
        for path in Self.paths { try scratch.write(path, "") }
        try scratch.write(".gitignore", text)
        let script = "cd \"$0\" && git init -q && git -c core.excludesFile=/dev/null check-ignore -z --stdin"
        let byGit = try Subprocess.run(
            ["sh", "-c", script, scratch.path], input: Bytes(Self.paths.joined(separator: "\0").utf8))
        let rules = try IgnoreRules(file: Bytes(text.utf8))
        #expect(
            Self.paths.filter { rules.ignores(NotePath($0), isDirectory: false) }
                == byGit.text.split(separator: "\0").map(String.init))
    }

    @Test func rulesMeanTheSameHoweverTheFileWasSaved() throws {
        let utf16 = "\u{feff}*.txt\r\né.md\r\n".utf16
        let files: [Bytes] = [
            Bytes("*.txt\né.md".utf8), Bytes("\u{feff}*.txt\r\né.md\r\n".utf8),
            utf16.flatMap { [UInt8($0 & 0xff), UInt8($0 >> 8)] },
            utf16.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xff)] },
        ]
        for file in files {
            let rules = try IgnoreRules(file: file)
            #expect(
                Self.paths.filter { rules.ignores(NotePath($0), isDirectory: false) } == ["b.txt", "d/b.txt", "é.md"])
        }
        #expect(
            #expect(throws: FormatError.self) { try IgnoreRules(file: Bytes(files[2].dropFirst(2))) }?.description
                .contains("UTF-16") == true)
    }

    @Test func rulesNeverHideTheirOwnFile() throws {
        #expect(try !IgnoreRules(file: Bytes("*".utf8)).ignores(IgnoreRules.fileName, isDirectory: false))
    }
}
