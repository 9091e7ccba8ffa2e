import NotewrapMerge
import NotewrapSupport

/// Merges stored texts, and stores the results.
struct ContentMerger {
    private let shelf: TextShelf
    private let observe: (Observation) -> Void

    init(_ contents: ContentStore, observe: @escaping (Observation) -> Void) {
        shelf = TextShelf(contents)
        self.observe = observe
    }

    /// The results can be read elsewhere only after this.
    func finish() throws { try shelf.finish() }

    /// Nil for a conflict.
    func merge(_ edit: Edit, remote: NoteVersion, local: Content) throws -> Content? {
        if remote.path == IgnoreFile.path {
            return try mergeRules(base: edit.base?.content, earlier: remote.content, later: local)
        }
        guard try shelf.has(remote.content), try shelf.has(local) else {
            observe(.applied(.notText))
            return nil
        }
        guard let base = edit.base?.content, max(base.size, remote.content.size, local.size) <= TextMerge.sizeLimit,
            try shelf.has(base)
        else {
            observe(.applied(.cannotMerge))
            return nil
        }
        switch TextMerge.merge(
            base: try shelf.bytes(of: base), earlier: try shelf.bytes(of: remote.content),
            later: try shelf.bytes(of: local), name: remote.path.name,
            isBaseInDoubt: edit.isBaseInDoubt || edit.ancestry.hasAbsorbed)
        {
        case .merged(let bytes, let method):
            observe(.applied(method == .words ? .mergedWords : method == .sameSpot ? .mergedSameSpot : .mergedLines))
            return try shelf.add(bytes)
        case .conflict(let reason):
            let rules: [TextMerge.Reason: Planner.Rule] = [
                .sameWords: .sameWords, .notText: .notText, .structured: .structured, .frontMatterKey: .frontMatterKey,
            ]
            observe(.applied(rules[reason] ?? .cannotMerge))
            return nil
        }
    }

    /// A side that is too long to be used, or is no text, gives way to the other.
    func mergeRules(base: Content?, earlier: Content, later: Content) throws -> Content {
        guard earlier.size <= IgnoreFile.sizeLimit, try shelf.has(earlier) else { return later }
        guard later.size <= IgnoreFile.sizeLimit, try shelf.has(later) else { return earlier }
        observe(.applied(.mergedRules))
        let old = try base.flatMap { try $0.size <= IgnoreFile.sizeLimit && shelf.has($0) ? shelf.bytes(of: $0) : nil }
        return try shelf.add(
            IgnoreFile.merge(base: old ?? [], earlier: shelf.bytes(of: earlier), later: shelf.bytes(of: later)))
    }

    /// The content of two files of one name, if one is empty or they share a template.
    func mergeCreated(_ earlier: NoteVersion, _ later: NoteVersion) throws -> Content? {
        guard earlier.conflictOf == nil, later.conflictOf == nil else { return nil }
        if later.content.size == 0 { return earlier.content }
        if earlier.content.size == 0 { return later.content }
        guard max(earlier.content.size, later.content.size) <= TextMerge.sizeLimit, try shelf.has(earlier.content),
            try shelf.has(later.content)
        else { return nil }
        return try TextMerge.mergeCreated(
            earlier: shelf.bytes(of: earlier.content), later: shelf.bytes(of: later.content), name: earlier.path.name
        ).map(shelf.add)
    }
}

extension ContentStore {
    /// Whether a text may have been made from one of these versions, rather than from the base that they came after.
    package func showsTraces(of versions: [Content], in text: Content, since base: Content) throws -> Bool {
        guard versions.count <= 32,
            try (versions + [text, base]).allSatisfy({ try $0.size <= 256 << 10 && pieces(of: $0) != nil })
        else { return true }
        let (text, base) = (try bytes(of: text), try bytes(of: base))
        return try versions.contains { try Traces.ofLines(addedIn: bytes(of: $0), to: base, areIn: text) }
    }
}
