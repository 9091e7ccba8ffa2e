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
        guard !status.isRegular || status.size <= Vault.noteSizeLimit else {
            throw UsageError("A note has at most \(Vault.noteSizeLimit >> 30) GiB, and this file has more. Split it.")
        }
        let text: NoteSource = try status.isRegular ? .file(source, size: status.size) : .bytes(readPipe(source))
        let note = try console.changed(await openVault().writeMirrored(text, to: path))
        try console.result(JSON(JSON.path(note.path), ["size": .number(note.size)]), [])
    }

    func cat() async throws {
        let (path, revision, parent) = (
            path(0), try arguments.number(Options.revision), try arguments.number(Options.parent)
        )
        guard parent == nil || revision != nil else { throw UsageError("--parent needs --revision R.") }
        let vault = try await openVault()
        let parts = console.read(try await vault.partsMirrored(of: path, revision: revision, parent: parent))
        guard !console.wantsJSON else {
            var bytes: Bytes = []
            for part in parts { bytes += try await vault.bytes(of: part) }
            let text = String(validating: bytes, as: UTF8.self)
            return try console.result(
                JSON(JSON.path(path), text.map { ["content": .string($0)] } ?? ["contentHex": .string(bytes.hex)]), [])
        }
        // Piece by piece, so that a pager that waits does not hold the lock.
        for part in parts {
            let bytes = try await vault.bytes(of: part)
            guard try unless(EPIPE, do: { try File.standardOutput.write(bytes[...]) }) != nil else { return }
        }
    }

    func list() async throws {
        let notes = console.read(try await openVault().listMirrored(under: optionalPath))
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
        let target = try console.changed(
            await openVault().moveMirrored(source, to: ["", "."].contains(named) ? nil : named, isFolder: endsInSlash))
        try console.result(.object(JSON.path(target)), [])
    }

    func remove() async throws {
        let (paths, isRecursive) = (arguments.operands.indices.map(path), arguments.has(Options.recursive))
        let count = try console.changed(await openVault().deleteMirrored(paths, recursively: isRecursive))
        try console.result(["deleted": .number(count)], [])
    }

    private func readPipe(_ source: File) throws -> Bytes {
        guard let bytes = try unless(EFBIG, do: { try source.readAll(limit: 1 << 30) }) else {
            throw UsageError("A note from a pipe has at most 1 GiB. Give it as a file.")
        }
        return bytes
    }
}
