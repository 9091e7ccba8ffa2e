import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Finds out by trying what a disk keeps, where its file system is not known to keep everything.
final class DiskProbe {
    private static let reserved: Set<UInt8> = Set("\"*:<>?\\|".utf8)

    private let root: any FolderDirectory
    private let clock: any WallClock
    private let temporaryName: () -> Bytes
    /// By device.
    private var modeAnswers: [UInt64: Bool] = [:]

    /// The device on which reading a file renews its access time, if it does so at the top of the folder.
    private(set) lazy var deviceThatRecordsReads: UInt64? = try? withScratch(in: root) { scratch in
        let name = Bytes("read".utf8)
        let file = NewFile(modified: 0, accessed: StaleSave.unreadTime(at: clock.now), isFlushed: false)
        try scratch.create(name, as: file) { try $0(name[...]) }
        try scratch.readAsOthersDo(name)
        let status = try scratch.status(of: name)
        return root.traits.isFaithful && !StaleSave.isUnreadTime(status.accessed) ? status.device : nil
    }

    init(_ root: any FolderDirectory, clock: any WallClock, temporaryName: @escaping () -> Bytes) {
        self.root = root
        self.clock = clock
        self.temporaryName = temporaryName
    }

    /// Whether the mode of a file here is its own. FAT gives all files the same one.
    func keepsModes(in folder: NotePath?) -> Bool {
        guard let directory = try? root.directory(folder), let device = try? directory.status(of: []).device else {
            return root.traits.isFaithful
        }
        if let known = directory.traits.isFaithful ? true : modeAnswers[device] { return known }
        let answer = try? withScratch(in: directory) { scratch in
            try [false, true].allSatisfy { isExecutable in
                let name = Bytes("\(isExecutable)".utf8)
                let file = NewFile(isExecutable: isExecutable, isPrivate: true, isFlushed: false)
                try scratch.create(name, as: file) { _ in }
                let status = try scratch.status(of: name)
                return (status.kind == .executable) == isExecutable && Access(status).isForOwnerAlone
            }
        }
        modeAnswers[device] = answer ?? false
        return answer ?? false
    }

    /// Those of the names that the disk at `top` refuses, or would store as other names.
    func impossible(among names: Set<Bytes>, at top: NotePath) throws -> Set<Bytes> {
        let doubtful = names.filter { name in
            name.last == .dot || name.last == .space || name.first == .space
                || name.contains { $0 < .space || $0 >= 0x7f || Self.reserved.contains($0) }
        }
        guard !doubtful.isEmpty else { return [] }
        return try withScratch(in: root.directory(top)) { scratch in
            Set(
                try doubtful.sorted { $0.lexicographicallyPrecedes($1) }.filter { name in
                    try unless(EINVAL, ENOENT, EILSEQ) {
                        try scratch.create(name, as: NewFile(isFlushed: false)) { _ in }
                    }
                    let stored = try scratch.names()
                    for made in stored { try scratch.remove(made) }
                    return stored != [name]
                })
        }
    }

    private func withScratch<Value>(in directory: any FolderDirectory, _ body: (any FolderDirectory) throws -> Value)
        throws -> Value
    {
        let name = temporaryName()
        try directory.makeDirectory(name, access: nil)
        defer { try? directory.removeTree(name) }
        return try body(directory.subdirectory(name))
    }
}
