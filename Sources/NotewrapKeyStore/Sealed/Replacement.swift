import CLinux
import Glibc
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Writes an owner-only file of any size, which takes the place of `path` only if `body` succeeds.
///
/// Where the file system allows, the file has no name until then, so a crash leaves no part of it behind.
package func replaceFile(at path: String, _ body: (_ write: @escaping CobblestoneStream.Sink) throws -> Void) throws {
    let folderPath = path.lastIndex(of: "/").map { String(path[...$0]) } ?? "./"
    let folder = try Directory(path: folderPath)
    let temporary = folderPath + ".notewrap-\(SystemRandom().bytes(8).hex).tmp"
    let nameless = access("/proc/self/fd", F_OK) == 0 ? nw_open_nameless(folder.file.descriptor) : -1
    let file =
        nameless >= 0
        ? File(nameless, name: Bytes(path.utf8)) : try File(Bytes(temporary.utf8), flags: O_WRONLY | O_CREAT | O_EXCL)
    do {
        var unflushed = 0
        try body { bytes in
            try file.write(bytes, shownAs: path)
            unflushed += bytes.count
            // The disk works while the cipher does, which leaves little for the final flush.
            if unflushed >= 8 << 20 {
                nw_start_writeback(file.descriptor)
                unflushed = 0
            }
        }
        try file.flush()
        try withExtendedLifetime(file) {
            guard nameless >= 0 else { return }
            try systemCall("create \(path.printable)") {
                linkat(AT_FDCWD, "/proc/self/fd/\(nameless)", AT_FDCWD, temporary, AT_SYMLINK_FOLLOW)
            }
        }
        try systemCall("replace \(path.printable)") { rename(temporary, path) }
    } catch {
        unlink(temporary)
        throw error
    }
    try folder.file.flush()
}

extension File {
    fileprivate func write(_ bytes: UnsafeRawBufferPointer, shownAs path: String) throws {
        var written = 0
        while written < bytes.count, let start = bytes.baseAddress {
            written += try systemCall("write \(path.printable)") {
                Glibc.write(descriptor, start + written, bytes.count - written)
            }
        }
    }

    /// Hands over the rest of the file in parts.
    func forEachPart(_ body: CobblestoneStream.Sink) throws {
        while case var part = try read(upTo: 256 * 1024), !part.isEmpty {
            defer { part.wipe() }
            try part.withUnsafeBytes(body)
        }
    }
}
