import NotewrapSupport

extension Program {
    /// The commands that every program has. Each gives a text to print.
    var builtIns: [Command<@Sendable (Arguments) throws -> String>] {
        [
            Command(
                "completions", ["bash|zsh|fish"], summary: "Print the completion script for a shell.",
                example: "completions fish > ~/.config/fish/completions/\(name).fish"
            ) { arguments in
                switch arguments.operands.first?.text {
                case "bash": return Completions(self).bash
                case "zsh": return Completions(self).zsh
                case "fish": return Completions(self).fish
                default: throw UsageError("There are completions for bash, zsh and fish. Name one of them.")
                }
            },
            Command("manual", summary: "Print the manual page's source.", example: "manual | man -l -") { _ in
                manualPage
            },
        ]
    }

    /// Every command, the built-in ones included.
    var outlines: [Command<Void>] { commands.map(\.outline) + builtIns.map(\.outline) }
}

extension Option {
    /// The options that the parser answers itself.
    static var builtIn: [Option] {
        [Option("help", summary: "Show help, with an example."), Option("version", summary: "Show the version.")]
    }
}
