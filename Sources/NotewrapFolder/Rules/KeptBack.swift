import NotewrapStore
import NotewrapSupport

/// What this device knows of its ignore rules, so that only someone here can loosen them for the files that are here.
struct KeptBack: Equatable {
    /// With more, every file that the vault does not have counts as covered.
    private static let formerLimit: Int = 16
    private static let everything: Bytes = Bytes("*".utf8)

    /// The folder's ignore file, as it was last seen.
    private var seen: Bytes
    /// The vault's, while it has changes that the folder's lacks.
    private var incoming: Bytes?
    /// The `!` lines that were written or accepted here.
    private var accepted: [Bytes]
    /// Rules that were in force here until they were changed elsewhere.
    private var former: [Bytes] = []
    /// What was ignored until its folder moved.
    var held: Set<NotePath> = []
    /// Whether the unsent changes have been checked against the rules since those last changed.
    var isVetted: Bool = false

    init(accepting text: Bytes) {
        seen = text
        accepted = Self.negations(in: text)
    }

    /// The rules that are in force.
    var texts: [Bytes] { [seen] + (incoming.map { [$0] } ?? []) }

    /// The accepted `!` lines, if there are any others.
    var acceptedText: Bytes? {
        Set(texts.flatMap(Self.negations)).isSubset(of: accepted) ? nil : Self.text(of: accepted)
    }

    /// Whether there may be files that the folder's ignore file alone would not keep back.
    var isActive: Bool { incoming != nil || !former.isEmpty || !held.isEmpty }

    /// Whether the folder's file has lost a line since it was last seen, and not through sync.
    func isLoosenedHere(to text: Bytes) -> Bool {
        text != seen && text != incoming && !Set(IgnoreFile.lines(of: seen)).isSubset(of: IgnoreFile.lines(of: text))
    }

    /// Says whether a path was kept back under earlier rules, or under an earlier name. Nil if none was.
    func cover() -> ((_ path: NotePath, _ isDirectory: Bool) -> Bool)? {
        guard !former.isEmpty || !held.isEmpty else { return nil }
        let sets = former.map(IgnoreRules.init(text:))
        return { [held] path, isDirectory in
            held.contains(path) || path.ancestors.contains(where: held.contains)
                || sets.contains { $0.keepsBack(path, isDirectory: isDirectory) }
        }
    }

    /// - Parameter file: The folder's rules. Nil if there are none, and it was not the user who removed them.
    /// - Parameter next: The vault's rules, if they have yet to be written out.
    /// - Parameter chosen: Rules that a command on this device has just put in the vault.
    mutating func observe(_ file: Bytes?, next: Bytes?, chosen: Bytes?) {
        let text = file ?? []
        let theirs = incoming == chosen ? nil : incoming
        if text != seen {
            let isChosen = text == chosen
            if theirs != nil || (file == nil && !isChosen) { remember(seen) }
            if file != nil || isChosen { applyOwnChange(to: text, from: [seen, theirs ?? seen]) }
            seen = text
        }
        if let theirs, theirs != next, theirs != text { remember(theirs) }
        incoming = next
        let present = Set(texts.flatMap(Self.negations))
        accepted.removeAll { !present.contains($0) }
    }

    /// Takes on a folder of whose past this record may know little.
    ///
    /// - Parameter isOwn: No sync has written to it, so its rules are the user's.
    /// - Parameter hasUnknownFormer: It was keeping files back, by rules that are lost.
    mutating func adopt(_ text: Bytes, isOwn: Bool, hasUnknownFormer: Bool) {
        for old in texts where old != text && !old.isEmpty { remember(old) }
        if hasUnknownFormer { remember(Self.everything) }
        if isOwn { accept(Self.negations(in: text)) }
        seen = text
        incoming = nil
    }

    /// Someone here has said that the rules in force are meant.
    mutating func acceptAll() {
        accept(texts.flatMap(Self.negations))
        former = []
        held = []
    }

    /// A whole scan has found nothing to withhold.
    mutating func forgetFormer() {
        guard incoming == nil else { return }
        former = []
        held = []
    }

    /// Whatever the user did to the rules is done to the former ones too.
    private mutating func applyOwnChange(to text: Bytes, from starts: [Bytes]) {
        let old = starts.map { Set(IgnoreFile.lines(of: $0)) }
        let removed = old[0].intersection(old[1]).subtracting(IgnoreFile.lines(of: text))
        let added = Self.negations(in: text).filter { !old[0].contains($0) && !old[1].contains($0) }
        former = former.map { rules in
            rules == Self.everything
                ? rules : Self.text(of: IgnoreFile.lines(of: rules).filter { !removed.contains($0) } + added)
        }
        accept(added)
    }

    private mutating func accept(_ lines: [Bytes]) {
        var known = Set(accepted)
        accepted += lines.filter { known.insert($0).inserted }
    }

    private mutating func remember(_ text: Bytes) {
        if !former.contains(text) { former.append(text) }
        if former.count > Self.formerLimit { former = [Self.everything] }
    }

    private static func negations(in text: Bytes) -> [Bytes] {
        IgnoreFile.lines(of: text).filter { $0.first == UInt8(ascii: "!") }
    }

    private static func text(of lines: [Bytes]) -> Bytes { lines.flatMap { $0 + [.lineFeed] } }
}

extension KeptBack: BinaryCodable {
    init(from reader: inout ByteReader) throws {
        seen = try reader.value()
        incoming = try reader.optional()
        accepted = try reader.list()
        former = try reader.list()
        held = Set(try reader.list() as [NotePath])
        isVetted = try reader.flag()
    }

    func write(to writer: inout ByteWriter) {
        writer.value(seen)
        writer.optional(incoming)
        writer.list(accepted)
        writer.list(former)
        writer.list(held.sorted())
        writer.flag(isVetted)
    }
}
