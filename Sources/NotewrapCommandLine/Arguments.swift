import NotewrapSupport

/// What a command was given. Operands are bytes, since a file's name need not be UTF-8.
package struct Arguments: Sendable {
    package var operands: [Bytes] = []
    package var values: [String: Bytes] = [:]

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
        /// Help or the version, for standard output.
        case show(String)
    }

    /// Options may come anywhere, as `--name value` or `--name=value`, until `--`.
    package func parse(_ words: [Bytes]) throws -> Invocation {
        let known = options + commands.flatMap(\.options)
        var arguments = Arguments()
        var (rest, wantsHelp) = (words[...], false)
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
                    let hint = Self.hint(for: spelling.text, among: known.map(\.spelling))
                    throw UsageError(
                        "There is no option \(spelling.printable).\(hint ?? " Put -- before a name that starts with a dash.")"
                    )
                }
                let attached = spelling.count < word.count ? Bytes(word.dropFirst(spelling.count + 1)) : nil
                guard let value = option.value == nil ? (attached == nil ? [] : nil) : attached ?? rest.popFirst()
                else {
                    throw UsageError("\(option.spelling) takes \(option.value ?? "no value").")
                }
                guard arguments.values.updateValue(value, forKey: option.name) ?? value == value else {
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
        guard let command = commands.first(where: { typed.starts(with: $0.words) }) else {
            let group = commands.filter { $0.words.first == typed.first }
            if wantsHelp, typed.isEmpty || !group.isEmpty {
                return .show(overview(of: typed.isEmpty ? commands : group))
            }
            guard let first = typed.first else { throw UsageError("Name a command. '\(name) --help' lists them.") }
            guard group.isEmpty else {
                throw UsageError(
                    "'\(name) \(first)' takes one of: \(group.compactMap(\.words.last).joined(separator: ", ")).")
            }
            let hint = Self.hint(for: first, among: commands.compactMap(\.words.first))
            throw UsageError("There is no command '\(first.printable)'.\(hint ?? " '\(name) --help' lists them.")")
        }
        guard !wantsHelp else { return .show(help(for: command)) }
        arguments.operands.removeFirst(command.words.count)
        let allowed = (options + command.options).map(\.name)
        if let stray = arguments.values.keys.sorted().first(where: { !allowed.contains($0) }) {
            throw UsageError("'\(name) \(command.name)' does not take --\(stray).")
        }
        let most = command.operands.last?.hasSuffix("...") == true ? Int.max : command.operands.count
        guard (command.operands.count { !$0.hasPrefix("[") }...most).contains(arguments.operands.count) else {
            throw UsageError("Usage: \(usage(of: command))")
        }
        return .run(command, arguments)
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

    /// Levenshtein's.
    private static func distance(_ left: Bytes, _ right: Bytes) -> Int {
        var row = Array(0...right.count)
        for (line, letter) in left.enumerated() {
            var next = [line + 1]
            for column in right.indices {
                next.append(min(row[column + 1] + 1, next[column] + 1, row[column] + (letter == right[column] ? 0 : 1)))
            }
            row = next
        }
        return row[right.count]
    }
}
