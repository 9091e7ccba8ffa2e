import Notewrap
import NotewrapCrypto
import NotewrapSupport

/// The default rules, then those of `.notewrapignore`, in gitignore's syntax. The last rule that matches decides.
package struct IgnoreRules: Sendable {
    package static let fileName: NotePath = ".notewrapignore"
    package static let sizeLimit: Int = 1 << 20

    private static let defaultText: String = """
        *.swp
        *.swo
        *.swx
        .*.sw[a-p]
        4913
        *~
        .#*
        \\#*#
        .~lock.*#
        ~$*
        *.kate-swp
        *.crswap
        .goutputstream-*
        *___jb_tmp___
        *___jb_old___
        .git
        .trash
        **/.obsidian/workspace*.json
        **/.obsidian/plugins
        """
    private static let defaults: [Rule] = rules(in: Bytes(defaultText.utf8))

    private struct Rule: Sendable {
        var isNegated: Bool
        var needsDirectory: Bool
        /// Matches the last name of a path.
        var name: Glob
        /// Matches the folders above it, where nil is `**`. Nil for a rule that applies at any depth.
        var folders: [Glob?]?
    }

    /// Changes whenever the rules do.
    let digest: Digest
    private let rules: [Rule]
    /// For each byte, whether a name that starts with it (1) or ends with it (2) can match a rule.
    private var ends: Bytes = Bytes(repeating: 0, count: 256)

    package init(file: Bytes) throws {
        let text = try file.decodedTextFile()
        (digest, rules) = (Digest(of: Bytes(Self.defaultText.utf8) + text), Self.defaults + Self.rules(in: text))
        for glob in rules.map(\.name) {
            if let last = glob.last {
                ends[Int(last)] |= 2
            } else {
                for first in glob.first.map({ $0...$0 }) ?? 0...255 { ends[Int(first)] |= 1 }
            }
        }
    }

    /// False if no rule can match a name that starts and ends so.
    func mayIgnore(first: UInt8, last: UInt8) -> Bool { ends[Int(first)] & 1 != 0 || ends[Int(last)] & 2 != 0 }

    /// Judges only the last name, for a caller that has not come through an ignored folder.
    func ignoresEntry(_ path: ArraySlice<UInt8>, isDirectory: Bool) -> Bool {
        let start = path.lastIndex(of: 0x2f).map { $0 + 1 } ?? path.startIndex
        let name = path[start...]
        guard mayIgnore(first: name.first ?? 0, last: name.last ?? 0) else { return false }
        for number in rules.indices.reversed() where isDirectory || !rules[number].needsDirectory {
            guard rules[number].name.matches(name) else { continue }
            if let folders = rules[number].folders {
                let above = path[..<start].split(separator: 0x2f)
                guard
                    wildcardMatch(folders, above[...], isWildcard: { $0 == nil }, matches: { $0?.matches($1) ?? true })
                else {
                    continue
                }
            }
            // Rules that hid their own file could never be put right from another device.
            return !rules[number].isNegated && path != Self.fileName.bytes[...]
        }
        return false
    }

    package func ignores(_ path: NotePath, isDirectory: Bool) -> Bool {
        let bytes = path.bytes
        var start = 0
        for end in 0...bytes.count where end == bytes.count || bytes[end] == 0x2f {
            if start == end || mayIgnore(first: bytes[start], last: bytes[end - 1]),
                ignoresEntry(bytes[..<end], isDirectory: isDirectory || end < bytes.count)
            {
                return true
            }
            start = end + 1
        }
        return false
    }

    private static func rules(in text: Bytes) -> [Rule] {
        text.split { $0 == 0x0a || $0 == 0x0d }.compactMap { whole in
            var line = whole
            while line.last == 0x20, line.dropLast().last != 0x5c { line.removeLast() }
            guard line.first != 0x23 else { return nil }
            let (isNegated, needsDirectory) = (line.first == 0x21, line.last == 0x2f)
            line = line.dropFirst(isNegated ? 1 : 0).dropLast(needsDirectory ? 1 : 0)
            var parts = line.split(separator: 0x2f)
            // A trailing `**` is everything inside, which is at least one more name.
            if line.contains(0x2f), parts.last == [0x2a, 0x2a] { parts.append([0x2a]) }
            guard let name = parts.popLast() else { return nil }
            return Rule(
                isNegated: isNegated, needsDirectory: needsDirectory, name: Glob(name),
                folders: line.contains(0x2f) ? parts.map { $0 == [0x2a, 0x2a] ? nil : Glob($0) } : nil)
        }
    }
}
