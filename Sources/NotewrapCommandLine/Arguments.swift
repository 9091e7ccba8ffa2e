import NotewrapSupport

/// What a command was given. Operands are bytes, since a file's name need not be UTF-8.
package struct Arguments: Sendable {
    package var operands: [Bytes] = []
    package var values: [String: Bytes] = [:]
    /// Every value of each option that may be repeated.
    package var lists: [String: [Bytes]] = [:]

    package init() {}

    package func has(_ option: Option) -> Bool { values[option.name] != nil }

    package subscript(option: Option) -> String? { values[option.name]?.text }

    package func required(_ option: Option) throws -> String {
        guard let value = self[option] else {
            throw UsageError("\(option.spelling) \(option.value ?? "") is required.")
        }
        return value
    }

    package func number(_ option: Option) throws -> Int? {
        try self[option].map { text in
            guard let number = Int(text), number >= 0 else {
                throw UsageError("\(option.spelling) takes a whole number, and not '\(text.printable)'.")
            }
            return number
        }
    }

    /// This process's arguments, without its name.
    package static var words: [Bytes] {
        (1..<max(Int(CommandLine.argc), 1)).compactMap { CommandLine.unsafeArgv[$0] }.map { start in
            Bytes(
                sequence(first: start) { $0 + 1 }.lazy.map { UInt8(truncatingIfNeeded: $0.pointee) }.prefix { $0 != 0 })
        }
    }
}

extension Program {
    package enum Invocation {
        case run(Command<Action>, Arguments)
        /// Help, the version, the manual page or a completion script, for standard output.
        case show(String)
    }

    /// Options may come anywhere, as `--name value` or `--name=value`, until `--`.
    package func parse(_ words: [Bytes]) throws -> Invocation {
        let known = options + commands.flatMap(\.options)
        var arguments = Arguments()
        var rest = words[...]
        var wantsHelp = false
        while let word = rest.popFirst() {
            let text = word.text
            if text == "--" {
                arguments.operands += rest
                break
            } else if text == "--help" || text == "-h" {
                wantsHelp = true
            } else if text == "--version" {
                return .show("\(name) \(productVersion)")
            } else if word.first == 0x2d, word.count > 1 {
                let spelling = Bytes(word.prefix { $0 != 0x3d })
                guard let option = known.first(where: { $0.spelling == spelling.text }) else {
                    let hint = Self.hint(for: spelling.text, among: (known + Option.builtIn).map(\.spelling))
                    throw UsageError(
                        "There is no option \(spelling.printable).\(hint ?? " Put -- before a name that starts with a dash.")"
                    )
                }
                let attached = spelling.count < word.count ? Bytes(word.dropFirst(spelling.count + 1)) : nil
                guard let value = option.value == nil ? (attached == nil ? [] : nil) : attached ?? rest.popFirst()
                else {
                    throw UsageError("\(option.spelling) takes \(option.value ?? "no value").")
                }
                if option.isRepeatable { arguments.lists[option.name, default: []].append(value) }
                let earlier = arguments.values.updateValue(value, forKey: option.name)
                guard option.isRepeatable || earlier ?? value == value else {
                    throw UsageError("\(option.spelling) is given twice.")
                }
            } else {
                arguments.operands.append(word)
            }
        }
        if arguments.operands.first?.text == "help" {
            arguments.operands.removeFirst()
            wantsHelp = true
        }
        return try select(&arguments, wantsHelp: wantsHelp)
    }

    private func select(_ arguments: inout Arguments, wantsHelp: Bool) throws -> Invocation {
        let typed = arguments.operands.prefix(2).map(\.text)
        if let command = commands.first(where: { typed.starts(with: $0.words) }) {
            guard !wantsHelp else { return .show(help(for: command.outline)) }
            try fit(&arguments, to: command.outline)
            return .run(command, arguments)
        }
        if let command = builtIns.first(where: { typed.starts(with: $0.words) }) {
            guard !wantsHelp else { return .show(help(for: command.outline)) }
            try fit(&arguments, to: command.outline)
            return .show(try command.action(arguments))
        }
        let group = outlines.filter { $0.words.first == typed.first }
        if wantsHelp, typed.isEmpty || !group.isEmpty { return .show(overview(of: typed.isEmpty ? outlines : group)) }
        guard let first = typed.first else { throw UsageError("Name a command. '\(name) --help' lists them.") }
        guard group.isEmpty else {
            let words = group.compactMap(\.words.last)
            let hint = typed.dropFirst().first.flatMap { Self.hint(for: $0, among: words) }
            throw UsageError("'\(name) \(first)' takes one of: \(words.joined(separator: ", ")).\(hint ?? "")")
        }
        let hint = Self.hint(for: first, among: outlines.compactMap(\.words.first))
        throw UsageError("There is no command '\(first.printable)'.\(hint ?? " '\(name) --help' lists them.")")
    }

    /// Drops the command's name from the operands, and refuses what the command does not take.
    private func fit(_ arguments: inout Arguments, to command: Command<Void>) throws {
        arguments.operands.removeFirst(command.words.count)
        let allowed = (options + command.options).map(\.name)
        if let stray = arguments.values.keys.sorted().first(where: { !allowed.contains($0) }) {
            throw UsageError("'\(name) \(command.name)' does not take --\(stray).")
        }
        let most = command.operands.last?.hasSuffix("...") == true ? Int.max : command.operands.count
        guard (command.operands.count { !$0.hasPrefix("[") }...most).contains(arguments.operands.count) else {
            throw UsageError("Usage: \(usage(of: command))")
        }
    }

    private static func hint(for word: String, among known: [String]) -> String? {
        guard word.utf8.count <= 64 else { return nil }
        let ranked = known.map {
            ($0, $0.hasPrefix(word) && word.count > 3 ? 1 : distance(Bytes(word.utf8), Bytes($0.utf8)))
        }
        guard let (nearest, edits) = ranked.min(by: { $0.1 < $1.1 }), edits <= min(2, word.count / 2) else {
            return nil
        }
        return " Did you mean \(nearest)?"
    }

    /// Levenshtein's, with two swapped neighbours counting as one edit.
    private static func distance(_ left: Bytes, _ right: Bytes) -> Int {
        var earlier: [Int] = []
        var row: [Int] = Array(0...right.count)
        for (line, letter) in left.enumerated() {
            var next = [line + 1]
            for column in right.indices {
                var edits = min(row[column + 1] + 1, next[column] + 1, row[column] + (letter == right[column] ? 0 : 1))
                if line > 0, column > 0, letter == right[column - 1], left[line - 1] == right[column] {
                    edits = min(edits, earlier[column - 1] + 1)
                }
                next.append(edits)
            }
            (earlier, row) = (row, next)
        }
        return row[right.count]
    }
}
