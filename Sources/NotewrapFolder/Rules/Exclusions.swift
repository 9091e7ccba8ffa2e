import NotewrapStore
import NotewrapSupport

/// The patterns that keep notes out of the folder on this device alone. They only stop files from being created.
///
/// The last pattern that matches a path, or a folder above it, decides. So a `!` line reaches into an excluded folder,
/// as it does not in the ignore file.
package struct Exclusions: Sendable {
    package static let countLimit: Int = 1000
    /// In bytes, without a `!`.
    package static let patternLimit: Int = 1024

    private let rules: [IgnoreRules.Rule]
    private let ends: NameEnds

    package init() { self.init(rules: []) }

    private init(rules: [IgnoreRules.Rule]) {
        // A `!` line with nothing before it has nothing to bring back.
        self.rules = Array(rules.drop(while: \.isNegated))
        ends = NameEnds(of: self.rules)
    }

    package var isEmpty: Bool { rules.isEmpty }

    package var patterns: [String] { rules.map(\.match.line.text) }

    package func covers(_ path: NotePath) -> Bool { covers(path, isFolder: false) }

    /// A conflict copy is covered along with the note that it is a copy of.
    package func covers(_ path: NotePath, isFolder: Bool) -> Bool {
        guard !rules.isEmpty, path != IgnoreFile.path else { return false }
        var decider = -1
        let _: Never? = ends.first(along: path, isDirectory: isFolder) { entry, isDirectory in
            let original = ConflictName.original(ofPath: entry)?.bytes[...]
            decider =
                rules[(decider + 1)...].lastIndex { rule in
                    rule.matches(entry, isDirectory: isDirectory)
                        || original.map { rule.matches($0, isDirectory: isDirectory) } == true
                } ?? decider
            return nil
        }
        return decider >= 0 && !rules[decider].isNegated
    }

    /// With these patterns last, so that they overrule the others.
    package func excluding(_ patterns: [String]) throws -> Exclusions {
        var next = rules
        for pattern in patterns {
            let rule = try Self.rule(pattern)
            next.removeAll { $0.body == rule.body }
            next.append(rule)
            try Self.requireRoom(for: next)
        }
        return Exclusions(rules: next)
    }

    /// Without these patterns. One that is not in the list, or that a wider one still covers, becomes a `!` line.
    package func including(_ patterns: [String]) throws -> Exclusions {
        var next = rules
        for pattern in patterns {
            let rule = try Self.rule(pattern)
            guard !rule.isNegated else { throw Self.refusal(pattern, "starts with a !. Leave that out") }
            let subject = Self.subject(of: rule)
            let wasListed = next.contains { !$0.isNegated && Self.subject(of: $0) == subject }
            next.removeAll { Self.subject(of: $0) == subject }
            let literal = NotePath(bytes: Bytes(subject.drop { $0 == .slash }))
            if !wasListed || Exclusions(rules: next).covers(literal, isFolder: rule.needsDirectory) {
                next.append(try Self.rule("!" + pattern))
            }
            try Self.requireRoom(for: next)
        }
        return Exclusions(rules: next)
    }

    /// What a pattern is about. Someone who has excluded `media/` may well include `media`.
    private static func subject(of rule: IgnoreRules.Rule) -> ArraySlice<UInt8> {
        rule.body.dropLast(rule.needsDirectory ? 1 : 0)
    }

    private static func rule(_ pattern: String) throws -> IgnoreRules.Rule {
        let line = Bytes(pattern.utf8)
        let body = line.dropFirst(line.first == UInt8(ascii: "!") ? 1 : 0)
        guard body.count <= patternLimit else {
            throw refusal(String(pattern.prefix(40)) + "…", "is longer than \(patternLimit) bytes. Use a * in it")
        }
        guard !line.contains(where: { $0 == 0 || $0 == .lineFeed || $0 == .carriageReturn }) else {
            throw refusal(pattern, "has a line break or a NUL. Give each pattern by itself")
        }
        guard !body.split(separator: .slash).contains(where: { [".", ".."].contains(Bytes($0).text) }) else {
            throw refusal(pattern, "has . or .. for a name. Write it from the top of the vault, as in /media")
        }
        guard let rule = IgnoreRules.rule(line, isClutter: false) else {
            throw refusal(pattern, "names nothing. Write * for everything, and \\# for a # at the start")
        }
        return rule
    }

    private static func requireRoom(for rules: [IgnoreRules.Rule]) throws {
        guard rules.count > countLimit else { return }
        throw VaultError(
            .invalidInput,
            "Nothing was changed: a device keeps at most \(countLimit) patterns. Name a folder, or use a * in quotes.")
    }

    private static func refusal(_ pattern: String, _ reason: String) -> VaultError {
        VaultError(.invalidInput, "Nothing was changed: the pattern '\(pattern.printable)' \(reason).")
    }
}

extension Exclusions: BinaryCodable {
    package init(from reader: inout ByteReader) throws {
        let lines: [Bytes] = try reader.list(max: Self.countLimit)
        self.init(rules: lines.compactMap { IgnoreRules.rule($0, isClutter: false) })
    }

    package func write(to writer: inout ByteWriter) { writer.list(rules.map(\.match.line)) }
}

extension Store {
    /// They belong to the device, and outlast any one folder.
    package func exclusions() throws -> Exclusions { try exclusionRecord.get() ?? Exclusions() }

    /// Use it with the folder's lock. The caller commits.
    package func setExclusions(_ exclusions: Exclusions) {
        exclusionRecord.set(exclusions.isEmpty ? nil : exclusions)
        index.unmirrored = .all
    }

    private var exclusionRecord: SealedValue<Exclusions> { records.cached(.exclusions) }
}
