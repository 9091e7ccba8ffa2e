import NotewrapSupport

/// Turns `name.ext` into `name (conflict DEVICE DATE).ext`, within the limits on names and paths.
package struct ConflictName {
    fileprivate static let opening: Bytes = Bytes(" (conflict ".utf8)

    private let tag: Bytes

    package init(device: String, date: String, counter: Int) {
        // Also safe on the file systems of memory cards and Windows shares.
        let safe = device.map { $0.isLetter || $0.isNumber || " ._-".contains($0) ? $0 : "_" }
        let name = Self.shortened(Bytes(String(safe).utf8), to: 48)
        tag = Self.opening + name + Bytes(" \(date)\(counter > 1 ? " \(counter)" : ""))".utf8)
    }

    /// Renames `obstacle`, which is `path` or a folder above it.
    package func applied(to path: NotePath, at obstacle: NotePath, isFolder: Bool) -> NotePath {
        let name = tagged(obstacle.name, keepingExtension: obstacle == path && !isFolder)
        let result = path.moved(from: obstacle, to: (obstacle.parent ?? .root).appending(name))
        return result.bytes.count <= NotePath.sizeLimit
            ? result : NotePath(bytes: tagged(path.name, keepingExtension: !isFolder))
    }

    /// The path that a conflict copy's was made from. Nil for any other path.
    package static func original(ofPath path: ArraySlice<UInt8>) -> NotePath? {
        guard path.contains(UInt8(ascii: ")")) else { return nil }
        let bytes = Bytes(
            path.split(separator: .slash).map { original(of: $0) ?? Bytes($0) }.joined(separator: [.slash]))
        return bytes.count == path.count ? nil : NotePath(bytes: bytes)
    }

    /// The device that a conflict copy's path names.
    package static func device(in path: NotePath) -> String? {
        guard let tag = path.bytes.ranges(of: opening).last else { return nil }
        let words = path.bytes[tag.upperBound...].prefix { $0 != UInt8(ascii: ")") }
            .split(separator: .space, omittingEmptySubsequences: false)
        return words.lastIndex(where: isDate).map { Bytes(words[..<$0].joined(separator: [.space])).text }
    }

    /// Turns `name (conflict DEVICE DATE).ext` into `name (DEVICE).ext`, with the counter after the device from 2 on.
    /// The result is never longer. A path with no such tag stays as it is.
    package static func ordinary(for path: NotePath, counter: Int) -> NotePath {
        let names: [Bytes] = path.bytes.split(separator: .slash).map { name in
            guard let start = name.ranges(of: opening).last?.lowerBound,
                let close = name[start...].firstIndex(of: UInt8(ascii: ")")),
                let device = device(in: NotePath(bytes: Bytes(name)))
            else { return Bytes(name) }
            let tag: String = " (\(device.isEmpty ? "copy" : device)\(counter > 1 ? " \(counter)" : "")"
            return Bytes(name[..<start]) + Bytes(tag.utf8) + Bytes(name[close...])
        }
        return NotePath(bytes: Bytes(names.joined(separator: [.slash])))
    }

    private static func isDate(_ word: ArraySlice<UInt8>) -> Bool {
        let digits = UInt8(ascii: "0")...UInt8(ascii: "9")
        return word.map { digits.contains($0) ? digits.lowerBound : $0 }.elementsEqual("0000-00-00".utf8)
    }

    private static func original(of name: ArraySlice<UInt8>) -> Bytes? {
        guard let close = name.lastIndex(of: UInt8(ascii: ")")), let tag = name[..<close].ranges(of: opening).last
        else { return nil }
        let words = name[tag.upperBound..<close].split(separator: .space)
        guard words.suffix(2).contains(where: isDate), tag.lowerBound > name.startIndex else { return nil }
        let shorter = name[..<tag.lowerBound] + name[(close + 1)...]
        return original(of: shorter) ?? Bytes(shorter)
    }

    private func tagged(_ name: Bytes, keepingExtension: Bool) -> Bytes {
        let dot = name.lastIndex(of: 0x2e).flatMap { keepingExtension && $0 > 0 && name.count - $0 <= 32 ? $0 : nil }
        let ending = tag + name[(dot ?? name.count)...]
        return Self.shortened(Bytes(name[..<(dot ?? name.count)]), to: NotePath.nameLimit - ending.count) + ending
    }

    /// Cuts between characters, where the bytes are UTF-8.
    private static func shortened(_ bytes: Bytes, to limit: Int) -> Bytes {
        guard bytes.count > limit else { return bytes }
        return Bytes(bytes.prefix((limit - 3...limit).last { bytes[$0] & 0xc0 != 0x80 } ?? limit))
    }
}

extension NoteVersion {
    /// Giving a conflict copy a name of its own settles the conflict.
    package mutating func rename(to target: NotePath) {
        path = target
        if conflictOf != nil,
            !target.bytes.indices.contains(where: { target.bytes[$0...].starts(with: ConflictName.opening) })
        {
            conflictOf = nil
        }
    }
}
