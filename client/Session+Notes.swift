import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

extension Session {
    func put() async throws {
        let path = path(0)
        let source = try input(arguments.operands.dropFirst().first ?? [0x2d])
        // A person or a pipe may take any time, which must not be spent holding the vault's lock.
        let status = try source.status()
        guard !status.isRegular || status.size <= Content.sizeLimit else {
            throw UsageError("A note has at most \(Content.sizeLimit >> 30) GiB, and this file has more. Split it.")
        }
        let piped = try status.isRegular ? nil : readPipe(source)
        let note = try await changing(
            before: { try $0.index.note(at: path) },
            { replica, base in
                try replica.requireShownInFolder([path])
                let writer = try replica.contents.makeWriter()
                let content = try piped.map(writer.add) ?? writer.add(expecting: status.size, from: source.read)
                try writer.finish()
                return try replica.write(content, to: path, base: base)
            })
        try console.result(JSON(JSON.path(note.version.path), ["size": .number(note.version.content.size)]), [])
    }

    func cat() async throws {
        let (path, revision, parent) = (
            path(0), try arguments.number(Options.revision), try arguments.number(Options.parent)
        )
        guard parent == nil || revision != nil else { throw UsageError("--parent needs --revision R.") }
        let vault = try await openVault()
        let (content, report) = try await vault.performMirrored(
            before: { _ in },
            { replica, _ in
                guard let revision else { return try replica.file(at: path).version.content }
                guard let parent else { return try replica.note(at: path, revision: revision).version.content }
                let parents = try replica.parents(at: path, revision: revision)
                guard parents.indices.contains(parent - 1) else {
                    throw VaultError(
                        .notFound, "Revision \(revision) keeps \(counted(parents.count, "parent")) of \(path).")
                }
                return parents[parent - 1]
            })
        console.tell(report)
        guard !console.wantsJSON else {
            let bytes = try await vault.perform { try $0.contents.bytes(of: content) }
            let text = String(validating: bytes, as: UTF8.self)
            return try console.result(
                JSON(JSON.path(path), text.map { ["content": .string($0)] } ?? ["contentHex": .string(bytes.hex)]), [])
        }
        // Piece by piece, so that a pager that waits does not hold the lock.
        for piece in try await vault.perform({ try $0.contents.pieces(of: content) }).map({ $0.map(\.content) }) ?? [
            content
        ] {
            let bytes = try await vault.perform { try $0.contents.bytes(of: piece) }
            guard try unless(EPIPE, do: { try File.standardOutput.write(bytes[...]) }) != nil else { return }
        }
    }

    func list() async throws {
        let folder = optionalPath
        let notes = try await mirrored { replica in
            try (folder.map(replica.notes) ?? replica.index.all()).filter { $0.version.kind != .folder }.map(
                NoteInfo.init)
        }
        try console.listing(
            .array(
                notes.map {
                    JSON(
                        JSON.path($0.path),
                        ["size": .number($0.size), "modified": JSON($0.modified), "executable": .bool($0.isExecutable)])
                }),
            notes.map(\.path.description))
    }

    func move() async throws {
        let (source, named) = (path(0), path(1))
        let endsInSlash = arguments.operands[1].last == 0x2f
        let target = try await changing { replica in
            let isFolder =
                try replica.index.hasChildren(named) || replica.index.note(at: named)?.version.kind == .folder
            let target =
                ["", "."].contains(named)
                ? NotePath(bytes: source.name) : endsInSlash || isFolder ? named.appending(source.name) : named
            try replica.requireShownInFolder(
                try replica.notes(under: source).filter { $0.version.kind != .folder }.map(\.version.path),
                afterMoving: FolderMoves.Move(source: source, target: target))
            try replica.move(source, to: target)
            return target
        }
        try console.result(.object(JSON.path(target)), [])
    }

    func remove() async throws {
        let (paths, isRecursive) = (arguments.operands.indices.map(path), arguments.has(Options.recursive))
        let count = try await changing { replica in
            let notes = try paths.flatMap { path in
                guard try isRecursive || !replica.index.hasChildren(path) else {
                    throw UsageError("\(path) is a folder. To delete all that is in it, add --recursive.")
                }
                return try replica.notes(under: path)
            }
            try replica.delete(notes)
            return Set(notes).count { $0.version.kind != .folder }
        }
        try console.result(["deleted": .number(count)], [])
    }

    private func readPipe(_ source: File) throws -> Bytes {
        guard let bytes = try unless(EFBIG, do: { try source.readAll(limit: 1 << 30) }) else {
            throw UsageError("A note from a pipe has at most 1 GiB. Give it as a file.")
        }
        return bytes
    }
}
