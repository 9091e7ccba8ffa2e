/// Unsent changes that can go up together, while the others wait.
package struct Shipment {
    package let edits: [Edit]
    package let waiting: [Edit]

    /// A change that needs the path which a waiting one would vacate has to wait with it.
    package init(of unsent: [Edit], where isWanted: (Edit) -> Bool) {
        var isGoing = unsent.map(isWanted)
        guard isGoing.contains(false) else {
            edits = unsent
            waiting = []
            return
        }
        var staying = unsent.indices.filter { !isGoing[$0] }
        lazy var targets = Targets(of: unsent)
        while let place = staying.popLast() {
            guard let base = unsent[place].base, !Self.keepsItsPlace(unsent[place]) else { continue }
            for blocked in targets.obstructed(by: base) where isGoing[blocked] {
                isGoing[blocked] = false
                staying.append(blocked)
            }
        }
        edits = unsent.indices.filter { isGoing[$0] }.map { unsent[$0] }
        waiting = unsent.indices.filter { !isGoing[$0] }.map { unsent[$0] }
    }

    private static func keepsItsPlace(_ edit: Edit) -> Bool {
        edit.base?.path == edit.new?.path && (edit.base?.kind == .folder) == (edit.new?.kind == .folder)
    }
}

/// Where some edits put their notes. Each edit is known by its place in the list.
private struct Targets {
    private var at: [NotePath: (place: Int, isFolder: Bool)] = [:]
    private var inside: [NotePath: [Int]] = [:]

    init(of edits: [Edit]) {
        for (place, edit) in edits.enumerated() {
            guard let new = edit.new else { continue }
            at[new.path] = (place, new.kind == .folder)
            for folder in Self.folders(above: new.path) { inside[folder, default: []].append(place) }
        }
    }

    /// The edits that cannot be applied while this version is in the vault.
    func obstructed(by version: NoteVersion) -> [Int] {
        let files = Self.folders(above: version.path).compactMap { at[$0] }.filter { !$0.isFolder }.map(\.place)
        let contained = version.kind == .folder ? [] : inside[version.path] ?? []
        return files + contained + (at[version.path].map { [$0.place] } ?? [])
    }

    private static func folders(above path: NotePath) -> [NotePath] {
        Array(sequence(first: path, next: \.parent).dropFirst())
    }
}
