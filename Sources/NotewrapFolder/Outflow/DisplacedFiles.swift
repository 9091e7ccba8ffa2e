import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// The files that a swap has taken out of their places. Each may hold a save that came at that very moment.
struct DisplacedFiles {
    typealias Displaced = (path: NotePath, name: Bytes)

    let root: any FolderDirectory
    let ledger: FolderLedger
    let flusher: Flusher
    let disk: FolderFiles
    let judge: Judge
    let supply: AttachmentSupply
    let index: NoteIndex
    let contents: ContentStore
    let log: VerifiedLog
    let errand: Errand
    let environment: Environment
    let witness: ReadWitness?

    /// Gives the edits that the files held, and for each path the text that an editor would still have.
    ///
    /// - Parameter swapped: What each path of the batch has now.
    func takeInDisplaced(_ files: [Displaced], swapped: [NotePath: Content?]) throws -> (
        edits: [Edit], replaced: [NotePath: (id: NoteID, text: Content?)]
    ) {
        let stillOpen = try waitForWriters(files)
        var readings = try read(files, leavingFiles: true)
        // An attachment's file is its only copy here, and is about to go.
        let unstored = try files.indices.compactMap { place -> (place: Int, content: Content)? in
            guard let content = try? readings[place].get().content, try contents.pieces(of: content) == nil else {
                return nil
            }
            return (place, content)
        }
        let needed = try supply.stillNeeded(Set(unstored.map(\.content)), swapped: swapped)
        let again = try unstored.filter {
            try needed.contains($0.content)
                || ledger.bases.get(files[$0.place].path)?.note.version.content != $0.content
        }.map(\.place)
        if !again.isEmpty { environment.observe(.moved(.storedFromFolder)) }
        for (place, reading) in zip(again, try read(again.map { files[$0] }, leavingFiles: false)) {
            readings[place] = reading
        }
        var edits: [Edit] = []
        var replaced: [NotePath: (id: NoteID, text: Content?)] = [:]
        for (file, result) in zip(files, readings) {
            guard let base = try ledger.bases.get(file.path) else { continue }
            switch result {
            case .success(let reading):
                replaced[file.path] = (try index.resolve(base.note.id), judge.textInEditors(reading, base))
                edits += try judge.rebase(file.path, reading, from: base)
                guard stillOpen.contains(file.path),
                    let copy = try unless(ENOENT, ENOTDIR, do: { try disk.nameAsCopy(file.name, of: file.path) })
                else { continue }
                errand.report.warn("A program opened \(file.path) as it was being replaced. It now writes to \(copy).")
            case .failure(let error) where ![ENOENT, ENOTDIR].contains(error.code):
                let copy = try disk.nameAsCopy(file.name, of: file.path)
                errand.report.fail(
                    "The old \(file.path) could not be read: \(error.reason). It is now called \(copy).")
            case .failure: break
            }
        }
        return (edits, replaced)
    }

    /// Deletes the temporary files of this device's interrupted runs. One that holds an edit, because its folder was
    /// moved before its intent could be settled, gets a visible name instead. Returns whether the scan is out of date.
    func clearLeftovers(_ paths: Set<NotePath>) throws -> Bool {
        let own = [log.device.key.memberID, ledger.formerDevice].map(Marker.temporaryPrefix)
        let openFiles = OpenFiles(root)
        var hasChanged = false
        for path in supply.inbox.claim(among: paths.sorted()) {
            let mayHoldEdit = ledger.state.swappedBatches.contains(where: path.name.starts)
            guard mayHoldEdit || own.contains(where: path.name.starts) else {
                errand.report.warn(
                    "\(path) was skipped: Notewrap keeps that name for its own files. Rename or delete it.",
                    about: .leftAlone)
                continue
            }
            // Even a deletion may leave its folder empty.
            hasChanged = true
            _ = try attempt {
                let directory = try root.directory(path.parent)
                guard mayHoldEdit,
                    try openFiles.isInUse(path.name, in: directory)
                        || !supply.hasAnotherCopy(of: directory.content(of: path.name))
                else { return try directory.removeTree(path.name) }
                let rescued = (path.parent ?? .root).appending(
                    Bytes("rescued-".utf8) + path.name.dropFirst(NotePath.temporaryPrefix.count))
                try directory.rename(path.name, to: rescued.name)
                try flusher.flush([path], made: [rescued])
                errand.report.warn("A file that was saved during an interrupted sync is now called \(rescued).")
            }
        }
        return hasChanged
    }

    private func read(_ files: [Displaced], leavingFiles: Bool) throws -> [Result<FileReader.Reading, SystemError>] {
        try disk.inFolders(
            files, path: \.path,
            tool: {
                try FileReader(
                    contents, environment: environment, cancellation: errand.cancellation, witness: witness,
                    leavingFiles: leavingFiles)
            },
            finish: { try $0.writer.finish() },
            { file, directory, reader in try attempt { try reader.read(file.name, in: directory.get()) } })
    }

    /// An editor that opened its file just before the swap gets a second to finish. Returns those that have not.
    private func waitForWriters(_ files: [Displaced]) throws -> Set<NotePath> {
        var open = files
        for round in 0..<20 where !open.isEmpty {
            if round > 0 { environment.clock.sleep(milliseconds: 5 * round) }
            let openFiles = OpenFiles(root)
            let answers = try disk.inFolders(
                open, path: \.path, tool: {},
                { file, directory, _ in (try? openFiles.hasWriter(directory.get().openForReading(file.name))) == true })
            open = zip(open, answers).filter(\.1).map(\.0)
        }
        return Set(open.map(\.path))
    }
}
