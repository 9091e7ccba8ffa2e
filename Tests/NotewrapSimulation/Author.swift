import Notewrap
import NotewrapSupport

/// Makes the users' edits, and knows which must survive.
///
/// Each edit adds a word that no other has. It must be there at the end, unless a user who could see it removed it.
final class Author {
    var paths = ["a.md", "b.md", "c.md", "d/e.md", "d/f.md", "d", "g/h/i.md", "j.json", "k.bin", "l.md", "g/n.bin"]
    var folders = ["d", "g", "m"]
    private(set) var promised: Set<Substring> = []
    /// Every version of an attachment that has been written.
    private(set) var attachments: [Content: String] = [:]
    private let chance: Chance
    private var count: Int

    /// - Parameter start: Keeps its words apart from another author's.
    init(chance: Chance, start: Int = 0) {
        self.chance = chance
        count = start
    }

    static func marks(in text: String) -> [Substring] {
        text.utf8.split { !(0x30...0x39).contains($0) && !(0x61...0x7a).contains($0) }
            .filter { $0.first == 0x77 && $0.last == 0x78 }.map(Substring.init)
    }

    func anyPath() -> String { chance.pick(paths) ?? "" }

    func promise(_ text: String, replacing old: String) {
        if text.utf8.contains(0) { attachments[Content(of: Bytes(text.utf8))] = text }
        let (before, after) = (Set(Self.marks(in: old)), Set(Self.marks(in: text)))
        promised.subtract(before.subtracting(after))
        promised.formUnion(after.subtracting(before))
    }

    /// Gives up on the words that a text has, as its user has thrown it away.
    func release(_ text: String) { promised.subtract(Self.marks(in: text)) }

    func fresh(_ path: String) -> String {
        if path.hasSuffix(".bin") { return "\0" + mark() }
        if path == "l.md" { return "---\ntitle: \(mark())\n---\n" + line() + "\n" }
        if path == "c.md" { return "## Plans\n## Notes\n" + line() + "\n" }
        // Now and then a note is too large to travel inside an entry, or long enough for differences.
        let length = chance.oneIn(25) ? 1500 : path == "b.md" && chance.oneIn(2) ? 350 : 0
        let filler = length == 0 ? "" : String(repeating: "A long line.", count: length) + "\n"
        return line() + "\n" + filler + line() + "\n"
    }

    func edited(_ text: String) -> String {
        var lines = text.utf8.split(separator: 0x0a).map { String(Substring($0)) }
        guard !lines.isEmpty else { return line() + "\n" }
        let place = chance.below(lines.count)
        switch lines[0] == "---" && !text.utf8.contains(0x23) ? 10 : chance.below(10) {
        case 0..<3: lines.append(line())
        case 3..<5: lines.insert(line(), at: place)
        case 5..<7: lines[place] = mark() + " " + lines[place]
        case 7: lines[place] += " " + mark()
        case 8: lines[place] = line()
        case 9: lines.remove(at: place)
        default: lines.insert("tags: #" + mark(), at: 1)
        }
        return lines.map { $0 + "\n" }.joined()
    }

    /// One action in a folder. Returns what it was, or nil if it could not be done.
    func act(in folder: FolderDisk) -> String? {
        let all = folder.walk()
        let roll = chance.below(20)
        guard roll >= 3, let (path, node) = chance.pick(all.filter { roll == 19 || !$0.node.isDirectory }) else {
            let path = anyPath()
            // Two users may well make the same file.
            let text = chance.oneIn(4) ? "The usual template.\n" : fresh(path)
            guard !all.contains(where: { $0.path == path }), folder.save(path, text) else { return nil }
            promise(text, replacing: "")
            return "create \(path) \(text.prefix(80).debugDescription)"
        }
        let old = String(decoding: node.data, as: UTF8.self)
        switch roll {
        case 3..<15:
            let text = edited(old)
            folder.save(path, text, inPlace: chance.oneIn(2), keepingTime: chance.oneIn(8))
            promise(text, replacing: old)
            return "edit \(path) \(Self.marks(in: text))"
        case 15..<17:
            release(old)
            folder.delete(path)
            return "delete \(path)"
        default:
            let target = node.isDirectory ? chance.pick(folders) ?? "" : anyPath()
            return folder.move(path, to: target) ? "rename \(path) \(target)" : nil
        }
    }

    func line() -> String { "\(mark()) is about \(mark()) and then some" }

    private func mark() -> String {
        count += 1
        return "w\(count)x"
    }
}
