extension Program {
    func usage(of command: Command<Void>) -> String {
        ([name, command.name] + command.operands + ["[options]"]).joined(separator: " ")
    }

    func overview(of listed: [Command<Void>]) -> String {
        """
        \(summary)

        Usage: \(name) COMMAND [options]

        Commands:
        \(Self.table(listed.map { ($0.name, $0.summary) }))

        Options of every command:
        \(Self.table((options + Option.builtIn).map { ($0.usage, $0.summary) }))

        '\(name) COMMAND --help' shows a command's options and an example.
        """
    }

    func help(for command: Command<Void>) -> String {
        let rows = (command.options + options).map { ($0.usage, $0.summary) }
        return """
            \(command.summary)

            Usage: \(usage(of: command))

            Options:
            \(Self.table(rows))

            Example:
              \(name) \(command.example)
            """
    }

    private static func table(_ rows: [(String, String)]) -> String {
        let width = rows.map(\.0.count).max() ?? 0
        return rows.map { "  " + $0 + String(repeating: " ", count: width - $0.count + 2) + $1 }.joined(separator: "\n")
    }
}
