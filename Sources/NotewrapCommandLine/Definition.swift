/// The one description of a command line, from which it is parsed and its help is written.
package struct Program<Action: Sendable>: Sendable {
    package let name: String
    package let summary: String
    /// Accepted by every command.
    package let options: [Option]
    package let commands: [Command<Action>]

    package init(name: String, summary: String, options: [Option], commands: [Command<Action>]) {
        (self.name, self.summary, self.options, self.commands) = (name, summary, options, commands)
    }
}

package struct Command<Action: Sendable>: Sendable {
    /// One word, or a group and a word, such as `credential add`.
    package let name: String
    /// As in a usage line: `PATH` is required, `[FILE]` optional, and `PATH...` may repeat.
    package let operands: [String]
    package let summary: String
    package let options: [Option]
    package let example: String
    package let action: Action

    package init(
        _ name: String, _ operands: [String] = [], summary: String, options: [Option] = [], example: String,
        action: Action
    ) {
        (self.name, self.operands, self.summary) = (name, operands, summary)
        (self.options, self.example, self.action) = (options, example, action)
    }

    var words: [String] { name.split(separator: " ").map(String.init) }
}

package struct Option: Sendable {
    /// Without the dashes.
    package let name: String
    /// What its value is called. Nil for a switch.
    package let value: String?
    package let summary: String

    package init(_ name: String, _ value: String? = nil, summary: String) {
        (self.name, self.value, self.summary) = (name, value, summary)
    }

    package var spelling: String { "--" + name }
}

package struct UsageError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

package let productVersion: String = "0.1.0"
