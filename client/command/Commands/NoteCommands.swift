import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// `put`, `cat`, `ls`, `mv` and `rm`.
struct NoteCommands: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func put() async throws {
        let base = try arguments[Options.basedOn].map { text in
            guard let base = NoteRevision(rawValue: text) else {
                throw UsageError("--based-on takes the \"base\" that 'cat --json' or 'put --json' has printed.")
            }
            return base
        }
        let source = try File.input(arguments.operands.dropFirst().first ?? File.standardInputName)
        let status = try source.status()
        guard !status.isRegular || status.size <= MirroredNotes.noteSizeLimit else {
            throw UsageError(
                "A note has at most \(MirroredNotes.noteSizeLimit >> 30) GiB, and this file has more. Split it.")
        }
        // A person or a pipe may take any time, so it is read before the vault is written to.
        let text: NoteSource = try status.isRegular ? .file(source, size: status.size) : .bytes(readPipe(source))
        let (vault, paths) = try await opener.openWithPaths()
        let note = try console.changed(await MirroredNotes(vault).write(text, to: paths.path(0), basedOn: base))
        let fields: JSON = [
            "size": .number(note.size), "id": .string(note.id.rawValue), "outcome": .string(note.outcome.rawValue),
            "base": .string(note.revision.rawValue),
        ]
        try console.result(JSON(JSON.path(note.path), fields), [])
    }

    func cat() async throws {
        let revision = try arguments.number(Options.revision)
        let parent = try arguments.number(Options.parent)
        guard parent == nil || revision != nil else { throw UsageError("--parent needs --revision R.") }
        let (vault, paths) = try await opener.openWithPaths()
        let path = try paths.path(0)
        let hold = try await vault.holdDrafts()
        defer { withExtendedLifetime(hold) {} }
        let note = console.read(try await MirroredNotes(vault).parts(of: path, revision: revision, parent: parent))
        guard !console.wantsJSON else {
            var bytes: Bytes = []
            for part in note.parts { bytes += try await MirroredNotes(vault).bytes(of: part) }
            let text = String(validating: bytes, as: UTF8.self)
            let content =
                text.map { JSON.Field("content", .string($0)) } ?? JSON.Field("contentHex", .string(bytes.hex))
            return try console.result(JSON(JSON.path(path) + [content], ["base": JSON(note.base?.rawValue)]), [])
        }
        // Part by part, so that a large note is never in memory, and a pager that waits holds nothing up.
        for part in note.parts {
            let bytes = try await MirroredNotes(vault).bytes(of: part)
            guard try unless(EPIPE, do: { try File.standardOutput.write(bytes[...]) }) != nil else { return }
        }
    }

    func list() async throws {
        let (vault, paths) = try await opener.openWithPaths()
        let notes = console.read(try await MirroredNotes(vault).list(under: paths.optionalPath(0)))
        try console.listing(
            .array(
                notes.map { note, isLocal in
                    JSON(
                        JSON.path(note.path),
                        [
                            "size": .number(note.size), "modified": JSON(note.modified),
                            "executable": .bool(note.isExecutable), "id": .string(note.id.rawValue),
                            "local": .bool(isLocal),
                        ])
                }),
            notes.map(\.note.path.description))
    }

    func move() async throws {
        let (vault, paths) = try await opener.openWithPaths()
        let source = try paths.path(0)
        let named = try paths.optionalPath(1)
        let endsInSlash = arguments.operands[1].last == .slash
        let target = try console.changed(
            await MirroredNotes(vault).move(source, to: named, isFolder: endsInSlash))
        try console.result(.object(JSON.path(target)), [])
    }

    func remove() async throws {
        let (vault, paths) = try await opener.openWithPaths()
        let named = try arguments.operands.indices.map(paths.path)
        let isRecursive = arguments.has(Options.recursive)
        let count = try console.changed(await MirroredNotes(vault).delete(named, recursively: isRecursive))
        try console.result(["deleted": .number(count)], [])
    }

    private func readPipe(_ source: File) throws -> Bytes {
        guard let bytes = try unless(EFBIG, do: { try source.readAll(limit: 1 << 30) }) else {
            throw UsageError("A note from a pipe has at most 1 GiB. Give it as a file.")
        }
        return bytes
    }
}
