import CUtf8proc
import Glibc
import NotewrapStore
import NotewrapSupport

/// The default rules, then those of `.notewrapignore`, in gitignore's syntax. The last rule that matches decides.
package struct IgnoreRules: Sendable {
    /// A line that ignores something.
    struct Match: Sendable {
        let line: Bytes
        /// It only keeps other programs' litter out of the vault. A note that is in there already goes on syncing.
        let isClutter: Bool
        /// It has a folder in it, so it may stop matching when that is renamed.
        let namesFolder: Bool
    }

    /// Matches one name, however its accents are spelt.
    struct Name: Sendable {
        let spellings: [Glob]

        init(_ pattern: ArraySlice<UInt8>) {
            var forms: Set<Bytes> = [Bytes(pattern)]
            // A set matches one byte, so another spelling of it would match other names.
            if pattern.contains(where: { $0 >= 0x80 }), !pattern.contains(UInt8(ascii: "[")), !pattern.contains(0) {
                for case let normal? in [utf8proc_NFC(Bytes(pattern) + [0]), utf8proc_NFD(Bytes(pattern) + [0])] {
                    forms.insert(Bytes(String(cString: normal).utf8))
                    free(normal)
                }
            }
            spellings = forms.map { Glob($0[...]) }
        }

        func matches(_ name: ArraySlice<UInt8>) -> Bool { spellings.contains { $0.matches(name) } }
    }

    struct Rule: Sendable {
        let match: Match
        let isNegated: Bool
        let needsDirectory: Bool
        /// Matches the last name of a path.
        let name: Name
        /// Matches the folders above it, where nil is `**`. Nil for a rule that applies at any depth.
        let folders: [Name?]?
        /// A line such as `!*/` or `!*.md`, which undoes the file's own rules and was not written with the defaults in
        /// mind.
        var isBroad: Bool = false

        /// The line without its `!`.
        var body: ArraySlice<UInt8> { match.line.dropFirst(isNegated ? 1 : 0) }

        /// Judges only the last name of the path.
        func matches(_ path: ArraySlice<UInt8>, isDirectory: Bool) -> Bool {
            guard isDirectory || !needsDirectory else { return false }
            let start = path.lastIndex(of: .slash).map { $0 + 1 } ?? path.startIndex
            guard name.matches(path[start...]) else { return false }
            guard let folders else { return true }
            let above = path[..<start].split(separator: .slash)[...]
            return wildcardMatch(folders, above, isWildcard: { $0 == nil }, matches: { $0?.matches($1) ?? true })
        }
    }

    package static let fileName: NotePath = IgnoreFile.path

    private static let clutter: String =
        "*.crdownload *.part .syncthing.*.tmp .stversions .Trash-* .nfs* .fuse_hidden* .DS_Store"
    private static let builtIn: String = """
        *.swp *.swo *.swx .*.sw[a-p] 4913 *~ .#* \\#*# .~lock.*# ~$* *.kate-swp *.crswap .goutputstream-* \
        *___jb_tmp___ *___jb_old___ .git .trash **/.obsidian/workspace*.json **/.obsidian/plugins
        """
    private static let defaults: [Rule] = [clutter, builtIn].flatMap { list in
        list.utf8.split(separator: .space).compactMap { rule(Bytes($0), isClutter: list == clutter) }
    }

    private let rules: [Rule]
    let ends: NameEnds

    package init(file: Bytes) throws { self.init(text: try IgnoreFile.text(of: file)) }

    init(text: Bytes) {
        rules =
            Self.defaults
            + IgnoreFile.lines(of: text).compactMap { line in
                guard var rule = Self.rule(line, isClutter: false) else { return nil }
                if rule.isNegated, let name = line.dropFirst().split(separator: .slash).last {
                    rule.isBroad =
                        name.first == UInt8(ascii: "*") && (rule.folders ?? []).allSatisfy { $0 == nil }
                        && !Self.defaults.contains { $0.name.matches(name) }
                }
                return rule
            }
        ends = NameEnds(of: rules)
    }

    /// Every line that is in force.
    var lines: [Bytes] { rules.map(\.match.line) }

    /// Judges only the last name, for a caller that has not come through an ignored folder. A conflict copy is judged
    /// as the note that it is a copy of.
    func match(entry: ArraySlice<UInt8>, isDirectory: Bool) -> Match? {
        // Rules that hid their own file could never be put right from another device.
        guard entry != Self.fileName.bytes[...] else { return nil }
        let path = ConflictName.original(ofPath: entry)?.bytes[...] ?? entry
        var isBroughtBack = false
        for (number, rule) in zip(rules.indices.reversed(), rules.reversed())
        where rule.matches(path, isDirectory: isDirectory) {
            isBroughtBack = isBroughtBack || rule.isBroad
            if rule.isBroad || (isBroughtBack && !rule.isNegated && number >= Self.defaults.count) { continue }
            return rule.isNegated ? nil : rule.match
        }
        return nil
    }

    package func ignores(_ path: NotePath, isDirectory: Bool) -> Bool {
        ends.first(along: path, isDirectory: isDirectory, match) != nil
    }

    /// Whether a rule that is not about clutter ignores it.
    func keepsBack(_ path: NotePath, isDirectory: Bool) -> Bool {
        ends.first(along: path, isDirectory: isDirectory) {
            match(entry: $0, isDirectory: $1).flatMap { $0.isClutter ? nil : $0 }
        } != nil
    }

    static func rule(_ whole: Bytes, isClutter: Bool) -> Rule? {
        let stars = Bytes("**".utf8)[...]
        var line = whole[...]
        while line.last == .space, line.dropLast().last != UInt8(ascii: "\\") { line.removeLast() }
        guard line.first != UInt8(ascii: "#") else { return nil }
        let match = Match(line: Bytes(line), isClutter: isClutter, namesFolder: line.dropLast().contains(.slash))
        let (isNegated, needsDirectory) = (line.first == UInt8(ascii: "!"), line.last == .slash)
        line = line.dropFirst(isNegated ? 1 : 0).dropLast(needsDirectory ? 1 : 0)
        var parts = line.split(separator: .slash)
        // A trailing `**` is everything inside, which is at least one more name.
        if line.contains(.slash), parts.last == stars { parts.append(stars.dropLast()) }
        guard let name = parts.popLast() else { return nil }
        return Rule(
            match: match, isNegated: isNegated, needsDirectory: needsDirectory, name: Name(name),
            folders: line.contains(.slash) ? parts.map { $0 == stars ? nil : Name($0) } : nil)
    }
}
