/// The one description of a command line. Its parser, help, manual page and completions all come from it.
package struct Program<Action: Sendable>: Sendable {
    package let name: String
    package let summary: String
    /// Accepted by every command.
    package let options: [Option]
    package let commands: [Command<Action>]
    /// The words that a placeholder such as `K` stands for, for shells to offer.
    let choices: [String: [String]]
    /// What the manual page says after the commands.
    let sections: @Sendable () -> [ManualSection]

    package init(
        name: String, summary: String, options: [Option], commands: [Command<Action>],
        choices: [String: [String]] = [:], sections: @escaping @Sendable () -> [ManualSection] = { [] }
    ) {
        self.name = name
        self.summary = summary
        self.options = options
        self.commands = commands
        self.choices = choices
        self.sections = sections
    }
}

package struct Command<Action: Sendable>: Sendable {
    /// One word, or a group and a word, such as `credential add`.
    package let name: String
    /// As in a usage line: `PATH` is required, `[FILE]` optional, and `PATH...` may repeat. `a|b` is a choice.
    package let operands: [String]
    package let summary: String
    package let options: [Option]
    package let example: String
    package let action: Action

    package init(
        _ name: String, _ operands: [String] = [], summary: String, options: [Option] = [], example: String,
        action: Action
    ) {
        self.name = name
        self.operands = operands
        self.summary = summary
        self.options = options
        self.example = example
        self.action = action
    }

    var words: [String] { name.split(separator: " ").map(String.init) }

    /// The description alone.
    var outline: Command<Void> {
        Command<Void>(name, operands, summary: summary, options: options, example: example, action: ())
    }
}

package struct Option: Sendable {
    /// Without the dashes.
    package let name: String
    /// What its value is called. Nil for a switch.
    package let value: String?
    package let summary: String
    /// Its values are in `Arguments.lists`.
    let isRepeatable: Bool

    package init(_ name: String, _ value: String? = nil, summary: String, isRepeatable: Bool = false) {
        self.isRepeatable = isRepeatable
        self.name = name
        self.value = value
        self.summary = summary
    }

    package var spelling: String { "--" + name }

    /// Such as `--home DIR`.
    var usage: String { spelling + (value.map { " " + $0 } ?? "") }
}

package struct UsageError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

package let productVersion: String = "0.1.0"
