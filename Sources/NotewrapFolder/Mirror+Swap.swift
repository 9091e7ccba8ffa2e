import Glibc
import Notewrap
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Changing files so that a crash, a full disk or a save at the same moment loses nothing.
///
/// 1. Write temporary files, and flush them.
/// 2. Store the intents. From here on, the temporary files show how far the work got.
/// 3. Swap each file in, which leaves the file that it displaced under the temporary name. Flush.
/// 4. Take in any displaced file that had changed, advance the bases and drop the intents, in one commit.
/// 5. Delete the temporary files.
extension Mirror {
    /// A path that was not written: for this reason, or with none because its file has changed since the scan.
    typealias Miss = (path: NotePath, error: SystemError?)

    private struct Swap {
        /// The name under which the old file now is.
        var displaced: Bytes?
        var isPlaced: Bool = false
        /// Of the new file, if it is known to be the one that was written.
        var stamp: Stamp?
        var error: SystemError?
    }

    func swapFiles(_ steps: [Step]) throws -> [Miss] {
        guard !steps.isEmpty else { return [] }
        let prefix = temporaryPrefix()
        let all = steps.enumerated().map {
            (Intent(path: $1.path, temporary: prefix + Bytes("\($0)".utf8), new: $1.new), $1.old)
        }

        let isFew = Self.isFew(steps.count)
        let prepared = try inFolders(
            all, path: \.0.path, creating: steps[0].new != nil, tool: { ContentReader(replica.contents) },
            {
                item, directory, reader in
                try attempt { try prepare(item.0, old: item.1, in: directory.get(), reader, flush: isFew) }
            })
        var misses: [Miss] = []
        var ready: [(intent: Intent, old: FileBase?)] = []
        for ((intent, old), result) in zip(all, prepared) {
            switch result {
            case .success(true): ready.append((intent, old))
            case .success(false): misses.append((intent.path, nil))
            case .failure(let error) where intent.new == nil && [ENOENT, ENOTDIR].contains(error.code):
                try setBase(intent.path, nil)
            case .failure(let error): misses.append((intent.path, error))
            }
        }
        guard !ready.isEmpty else { return misses }
        if steps[0].new != nil {
            try flush(
                steps.map(\.path), made: ready.map { ($0.intent.path.parent ?? .root).appending($0.intent.temporary) })
        }

        if steps.contains(where: { $0.old != nil }) {
            state.swappedBatches = state.swappedBatches.suffix(15) + [prefix]
        }
        try commit(Intents(files: ready.map(\.intent)))

        let swaps = try inFolders(
            ready, path: \.intent.path, tool: {},
            { item, directory, _ in
                var swap = Swap()
                if case .failure(let error) = try attempt({
                    try perform(item.intent, replacing: item.old != nil, in: directory.get(), &swap)
                }) {
                    swap.error = error
                }
                return swap
            })
        try conclude(ready.map(\.intent), swaps)
        for ((intent, _), swap) in zip(ready, swaps) {
            if let error = swap.error {
                misses.append((intent.path, [EEXIST, ENOENT].contains(error.code) ? nil : error))
            }
        }
        return misses
    }

    /// Finishes the bookkeeping of a run that was cut short. It swaps nothing more.
    func recoverIntents() throws {
        guard let stored = try intents.get() else { return }
        try recover(stored.folders)
        let pending = stored.files
        let swaps = try pending.map { intent -> Swap in
            guard let directory = try unless(ENOENT, ENOTDIR, do: { try root.directory(intent.path.parent) }) else {
                return Swap()
            }
            func exists(_ name: Bytes) throws -> Bool { try unless(ENOENT) { try directory.status(of: name) } != nil }
            let isWaiting = try exists(intent.temporary)
            guard let new = intent.new else { return Swap(displaced: isWaiting ? intent.temporary : nil) }
            let isPlaced = try !isWaiting && exists(intent.path.name)
            guard try bases.get(intent.path) != nil else { return Swap(isPlaced: isPlaced) }
            if try exists(intent.aside) { return Swap(displaced: intent.aside, isPlaced: isPlaced) }
            guard isWaiting,
                try !directory.status(of: intent.temporary).isRegular
                    || content(of: intent.temporary, in: directory) != new.version.content
            else { return Swap() }
            return Swap(displaced: intent.temporary, isPlaced: true)
        }
        try conclude(pending, swaps)
    }

    /// Deletes the temporary files of an interrupted run. One that holds an edit, because its folder was moved before
    /// its intent could be settled, gets a visible name instead. Returns whether there was such a one.
    func clearLeftovers(_ paths: [NotePath]) throws -> Bool {
        var hasRescued = false
        for path in paths {
            _ = try attempt {
                let directory = try root.directory(path.parent)
                guard state.swappedBatches.contains(where: path.name.starts),
                    try replica.contents.pieces(of: content(of: path.name, in: directory)) == nil
                else { return try directory.removeTree(path.name) }
                let name = try rescue(path.name, beside: path)
                replica.report.warn("A file that was saved during an interrupted sync is now called \(name).")
                hasRescued = true
            }
        }
        return hasRescued
    }

    /// Returns false if the file is no longer what the scan saw.
    private func prepare(
        _ intent: Intent, old: FileBase?, in directory: any FolderDirectory, _ reader: ContentReader, flush: Bool
    ) throws -> Bool {
        var permissions: UInt16?
        if let old {
            let found =
                try intent.new == nil
                ? directory.status(of: intent.path.name) : unless(ENOENT) { try directory.status(of: intent.path.name) }
            guard let found else { return false }
            guard found.isRegular || found.kind == .directory else { throw SystemError(EEXIST, "replace") }
            guard Stamp(found) == old.stamp else { return false }
            permissions = found.permissions
        }
        if let version = intent.new?.version {
            try write(version, as: intent.temporary, in: directory, reader, permissions: permissions, flush: flush)
        }
        return true
    }

    private func perform(_ intent: Intent, replacing: Bool, in directory: any FolderDirectory, _ swap: inout Swap)
        throws
    {
        let name = intent.path.name
        guard let version = intent.new?.version else {
            try directory.rename(name, to: intent.temporary)
            swap.displaced = intent.temporary
            return
        }
        if replacing, try directory.exchange(intent.temporary, with: name) {
            swap.displaced = intent.temporary
        } else {
            if replacing {
                try directory.rename(name, to: intent.aside)
                swap.displaced = intent.aside
            }
            do {
                try directory.rename(intent.temporary, to: name)
            } catch let error as SystemError where error.code == EEXIST {
                // A new file is merged by the next scan. A symlink or a folder will still be in the way.
                throw try directory.status(of: name).isRegular ? error : SystemError(EBUSY, "replace")
            }
        }
        swap.isPlaced = true
        if let status = try? directory.status(of: name), status.modified == version.modifiedNanoseconds,
            status.size == version.content.size
        {
            swap.stamp = Stamp(status)
        }
    }

    private func conclude(_ intents: [Intent], _ swaps: [Swap]) throws {
        try flush(intents.map(\.path), made: zip(intents, swaps).filter(\.1.isPlaced).map(\.0.path))
        let displaced = zip(intents, swaps).compactMap { intent, swap in
            swap.displaced.map { (path: intent.path, name: $0) }
        }
        let readings = try inFolders(
            displaced, path: \.path, tool: { try FileReader(replica) }, finish: { try $0.writer.finish() },
            {
                item, directory, reader in try attempt { try readDisplaced(item.name, in: directory.get(), reader) }
            })
        var edits: [Edit] = []
        for (item, result) in zip(displaced, readings) {
            guard let base = try bases.get(item.path) else { continue }
            switch result {
            case .success(let reading): edits += try rebase(item.path, reading, from: base)
            case .failure(let error) where error.code != ENOENT:
                let name = try rescue(item.name, beside: item.path)
                replica.report.fail(
                    "The old \(item.path) could not be read: \(error.reason). It is now called \(name).")
            case .failure: break
            }
        }
        for (intent, swap) in zip(intents, swaps) where swap.isPlaced || swap.displaced != nil {
            let placed = swap.isPlaced ? intent.new : nil
            try setBase(intent.path, placed.map { base(ofWritten: $0, stamp: swap.stamp, among: intents.count) })
        }
        try replica.reconcile(edits)
        if !edits.isEmpty { hasDisplacedEdits = true }
        self.intents.set(nil)
        try commit()

        let leftovers = zip(intents, swaps).flatMap { intent, swap in
            ((swap.isPlaced ? [] : [intent.temporary]) + (swap.displaced.map { [$0] } ?? [])).map {
                (path: intent.path, name: $0)
            }
        }
        _ = try inFolders(
            leftovers, path: \.path, tool: {},
            { item, directory, _ in
                (try? directory.get().remove(item.name)) != nil
            })
    }

    /// An editor that opened the file before the swap is still writing to it, so it gets a second to finish.
    private func readDisplaced(_ name: Bytes, in directory: any FolderDirectory, _ reader: FileReader) throws
        -> FileReader.Reading
    {
        for _ in 0..<100 {
            guard try directory.openForReading(name).hasWriter else { break }
            replica.environment.clock.sleep(milliseconds: 10)
        }
        return try reader.read(name, in: directory)
    }

    /// Gives a displaced file a visible name, where deleting it could lose an edit.
    private func rescue(_ name: Bytes, beside path: NotePath) throws -> NotePath {
        let visible = Bytes("rescued-".utf8) + name.dropFirst(NotePath.temporaryPrefix.count)
        try root.directory(path.parent).rename(name, to: visible)
        let rescued = (path.parent ?? .root).appending(visible)
        try flush([path], made: [rescued])
        return rescued
    }

    private func content(of name: Bytes, in directory: any FolderDirectory) throws -> Content {
        let (file, hash) = (try directory.openForReading(name), SHA256())
        let size = try file.status().size
        while case let part = try file.read(upTo: min(size, 1 << 20) + 1), !part.isEmpty { hash.update(part[...]) }
        return Content(hash: hash.finish(), size: size)
    }
}
