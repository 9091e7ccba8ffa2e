import FoundationEssentials
import Glibc

/// An owner-only file that sends a browser on to an address. It is removed with this object at the latest.
package final class RedirectFile: Sendable {
    private static let prefix: String = "notewrap-passkey-"
    private static let suffix: String = ".html"
    private static let head: String = #"<!doctype html><meta charset="utf-8"><title>Passkey</title>"#
    /// No ceremony lasts longer.
    private static let lifetimeSeconds: Int = 3600
    private static let sizeLimit: Int = 1024

    let path: String

    /// Nil if the directory cannot be written, or cannot keep a file from other users.
    init?(to address: String, in directory: String) {
        guard directory.hasPrefix("/") else { return nil }
        Self.removeLeftovers(in: directory)
        var template = Array("\(directory)/\(Self.prefix)XXXXXX\(Self.suffix)".utf8CString)
        let file = mkstemps(&template, Int32(Self.suffix.utf8.count))
        guard file >= 0 else { return nil }
        defer { close(file) }
        path = String(decoding: template.dropLast().map(UInt8.init(bitPattern:)), as: UTF8.self)
        let page = """
            \(Self.head)<meta http-equiv="refresh" content="0;url=\(address)">
            <a href="\(address)">Continue to the passkey page</a>
            """
        var status = stat()
        guard fstat(file, &status) == 0, status.st_mode & (S_IRWXG | S_IRWXO) == 0,
            write(file, page, page.utf8.count) == page.utf8.count
        else { return nil }
    }

    deinit { remove() }

    func remove() { unlink(path) }

    /// A process that is killed before its page opens leaves its file behind.
    private static func removeLeftovers(in directory: String) {
        let names = (try? FileManager.default.contentsOfDirectory(atPath: directory)) ?? []
        for name in names where name.hasPrefix(prefix) && name.hasSuffix(suffix) {
            let path = "\(directory)/\(name)"
            var status = stat()
            guard lstat(path, &status) == 0, status.st_mode & S_IFMT == S_IFREG, status.st_uid == getuid(),
                status.st_size <= sizeLimit, status.st_mtim.tv_sec < time(nil) - lifetimeSeconds,
                FileManager.default.contents(atPath: path)?.starts(with: head.utf8) == true
            else { continue }
            unlink(path)
        }
    }
}
