import Glibc
import NotewrapSupport
import NotewrapSystem

/// A backup of either kind on disk, which may be damaged anywhere. Workers may share it.
final class BackupFile: Sendable {
    private static let block: Int = 4096

    let size: Int
    let name: String
    private let file: File

    init(path: String) throws {
        name = path.printable
        do {
            file = try File(Bytes(path.utf8), flags: O_RDONLY | O_NONBLOCK)
        } catch let error as SystemError {
            throw VaultError(.invalidInput, "\(path.printable) cannot be read: \(error.reason).")
        }
        let status = try file.status()
        guard status.isRegular else {
            throw VaultError(.invalidInput, "\(path.printable) is not a plain file. Name the backup's file.")
        }
        size = status.size
    }

    /// Gives zeros for what lies beyond the end or on a bad sector, which the hashes then show as damage.
    func read(at start: Int, count: Int) throws -> Bytes {
        var bytes = Bytes(repeating: 0, count: count)
        try bytes.withUnsafeMutableBytes { buffer in
            var filled = 0
            while filled < count, let base = buffer.baseAddress {
                let added = try unless(EIO) {
                    try systemCall("read \(name)") {
                        pread(file.descriptor, base + filled, count - filled, start + filled)
                    }
                }
                if added == 0 { break }
                filled += added ?? Self.block - (start + filled) % Self.block
            }
        }
        return bytes
    }

    /// Visits the records, and after damage searches byte by byte for the next one. Returns where the first stretch
    /// that is no record begins, or the file's size.
    ///
    /// - Parameters:
    ///   - measure: The size of a record that starts with these `headSize` bytes, or nil if none can.
    ///   - accept: Gets a record and its offset, and says whether it is one.
    func walk(
        from start: Int, headSize: Int, cancellation: Cancellation, measure: (UnsafeRawBufferPointer) -> Int?,
        accept: (Bytes, Int) throws -> Bool
    ) throws -> Int {
        var (position, soundEnd, isInStep) = (start, start, true)
        // Bounds the work on a file that is full of false starts.
        var patience = 16 * min(size, 1 << 50) + (64 << 20)
        while position + headSize <= size, patience > 0 {
            try cancellation.check()
            let window = try read(at: position, count: min(isInStep ? headSize : 4 * Self.block, size - position))
            let found: (offset: Int, size: Int)? = window.withUnsafeBytes { bytes in
                for offset in 0...bytes.count - headSize {
                    if let size = measure(.init(rebasing: bytes[offset..<offset + headSize])) { return (offset, size) }
                }
                return nil
            }
            isInStep = false
            guard let found else {
                position += window.count - headSize + 1
                continue
            }
            position += found.offset
            if position + found.size <= size, try accept(read(at: position, count: found.size), position) {
                if position == soundEnd { soundEnd += found.size }
                (position, isInStep) = (position + found.size, true)
            } else {
                (position, patience) = (position + 1, patience - found.size - window.count)
            }
        }
        return soundEnd
    }
}
