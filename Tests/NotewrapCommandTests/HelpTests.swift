import Foundation
import NotewrapTestSupport
import Testing

/// Help and manual pages.
struct HelpTests {
    private static let programs = ["notewrap", "notewrap-relay"]

    private func output(_ program: String, _ arguments: [String]) throws -> String {
        try Subprocess.run([Subprocess.product(program)] + arguments).checked().text
    }

    /// The first column of the table under a heading.
    private func column(under heading: String, in help: String) -> [String] {
        help.components(separatedBy: "\n").drop { $0 != heading }.dropFirst().prefix { !$0.isEmpty }
            .compactMap { $0.dropFirst(2).components(separatedBy: "  ").first }
    }

    @Test(.needs("man and groff", Subprocess.exists("man") && Subprocess.exists("groff")), arguments: programs)
    func everyCommandHasAnExampleInItsHelpAndInTheManual(_ program: String) throws {
        let scratch = try Scratch()
        let source = try scratch.write("man1/\(program).1", output(program, ["manual"]))
        #expect(try Subprocess.run(["groff", "-man", "-ww", "-z", source]).checked().errors.isEmpty)
        let page = try Subprocess.run(
            ["man", "-M", scratch.path, program], environment: ["MANWIDTH": "300", "LC_ALL": "C.UTF-8"]
        ).checked().text
        #expect(page.contains("\(program) - "))

        let commands = column(under: "Commands:", in: try output(program, ["--help"]))
        #expect(commands.count >= 10 && commands.contains("completions"))
        for command in commands {
            let help = try output(program, command.components(separatedBy: " ") + ["--help"])
            let example = try #require(column(under: "Example:", in: help).first)
            #expect(example.hasPrefix("\(program) \(command)") && page.contains(example), "\(example)")
            let options = column(under: "Options:", in: help)
            #expect(options.allSatisfy(page.contains), "\(command)")
            for word in example.split(separator: " ") where word.hasPrefix("--") {
                #expect(options.contains { $0.split(separator: " ").first == word }, "\(example)")
            }
        }
    }

    @Test(arguments: programs) func versionIsShownAndSlipsAreNamed(_ program: String) throws {
        #expect(try output(program, ["--version"]).wholeMatch(of: /notewrap\S* \d+\.\d+\.\d+\n/) != nil)
        let group = program == "notewrap" ? "device" : "account"
        for (words, hint) in [
            (["completion", "zsh"], "Did you mean completions?"), (["--verison"], "Did you mean --version?"),
            ([group, "lsit"], "Did you mean list?"), (["completions", "csh"], "bash, zsh and fish"),
        ] {
            let result = try Subprocess.run([Subprocess.product(program)] + words)
            #expect(result.status == 2 && result.output.isEmpty && result.errors.contains(hint), "\(result.errors)")
        }
    }
}
