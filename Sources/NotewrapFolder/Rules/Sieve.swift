import NotewrapCrypto
import NotewrapStore
import NotewrapSupport

/// All that keeps a path out of the sync on this device, in either direction.
struct Sieve: Sendable {
    enum Stop {
        case ignored(IgnoreRules.Match)
        /// A built-in rule ignores it, and nobody here has accepted the line that brings it back.
        case barred(IgnoreRules.Match)
        /// It is in the folder of another vault.
        case foreign(NotePath)
    }

    /// Changes whenever any answer may.
    let digest: Digest
    private(set) var ends: NameEnds = NameEnds()
    /// The folder's rules, and the vault's until they have been written out.
    private let sets: [IgnoreRules]
    private let bar: IgnoreRules?
    private let foreign: Set<NotePath>

    init(_ keptBack: KeptBack, foreign: Set<NotePath>) {
        sets = keptBack.texts.map(IgnoreRules.init(text:))
        bar = keptBack.acceptedText.map(IgnoreRules.init(text:))
        self.foreign = foreign
        for rules in sets { ends.add(rules.ends) }
        digest = Digest(
            of: ByteWriter.build { [sets, bar] writer in
                writer.list(sets.map { Bytes($0.lines.joined(separator: [.lineFeed])) })
                writer.list(bar?.lines ?? [])
                writer.list(foreign.sorted())
            })
    }

    /// Judges only the last name, for a caller that has not come through a folder that is stopped.
    func stop(entry: ArraySlice<UInt8>, isDirectory: Bool) -> Stop? {
        for rules in sets {
            if let match = rules.match(entry: entry, isDirectory: isDirectory), !match.isClutter {
                return .ignored(match)
            }
        }
        return bar?.match(entry: entry, isDirectory: isDirectory).flatMap {
            $0.isClutter ? nil : .barred($0)
        }
    }

    func stop(_ path: NotePath, isDirectory: Bool) -> Stop? {
        ends.first(along: path, isDirectory: isDirectory, stop)
            ?? foreign.first(where: path.isAtOrInside).map(Stop.foreign)
    }

    /// Whether it is, or is inside, what other programs leave lying about.
    func isClutter(_ path: NotePath, isDirectory: Bool) -> Bool {
        ends.first(along: path, isDirectory: isDirectory) { entry, isDirectory in
            sets.lazy.compactMap { $0.match(entry: entry, isDirectory: isDirectory) }.first(where: \.isClutter)
        } != nil
    }
}
