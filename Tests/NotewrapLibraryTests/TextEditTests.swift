import Foundation
import Notewrap
import Testing

struct TextEditTests {
    @Test func editsTurnAnyTextIntoAnyOtherInEveryUnit() {
        var dice = Dice(state: 1)
        let parts = ["a", "word", " ", "\n", "\r\n", "é", "e\u{301}", "è", "😀", "😁", "語", "- ", "\u{feff}"]
        for _ in 0..<3000 {
            let old = (0..<dice.below(14)).map { _ in parts[dice.below(parts.count)] }
            let new = old.map {
                dice.below(4) > 0 ? $0 : (0..<dice.below(3)).map { _ in parts[dice.below(parts.count)] }.joined()
            }
            let (before, after) = (old.joined(), new.joined())
            let edits = TextEdit.edits(from: before, to: after)
            var (units, scalars) = (Array(before.utf16), Array(before.unicodeScalars))
            for edit in edits {
                units.replaceSubrange(edit.range(in: .utf16), with: edit.replacement.utf16)
                scalars.replaceSubrange(edit.range(in: .unicodeScalars), with: edit.replacement.unicodeScalars)
            }
            #expect(Array(edits.applied(to: before).utf8) == Array(after.utf8))
            #expect(units == Array(after.utf16))
            #expect(scalars == Array(after.unicodeScalars))
        }
    }

    /// `|` is the cursor.
    @Test(arguments: [
        ("😀 a\nmi|ne\nz\n", "😀 a b\nmi|ne\ny\nz\n"),
        ("- [ ] buy mi|lk\n", "- [x] buy mi|lk today\n"),
        ("mine|", "mine|\ntheirs"),
        ("a\n|mine\n", "a\ntheirs\n|mine\n"),
        ("a\ngone\nmine |\n", "a\nmine |\n"),
        ("今日は|晴れ\n", "明日は|晴れです\n"),
    ])
    func theCursorStaysPut(old: String, new: String) {
        let place = { (text: String) in text.utf16.prefix { $0 != 0x7c }.count }
        let edits = TextEdit.edits(from: old.replacing("|", with: ""), to: new.replacing("|", with: ""))
        #expect(edits.position(of: place(old), in: .utf16) == place(new))
    }

    @Test func aPositionThatMeansNowhereStaysAsItIs() {
        #expect(TextEdit.edits(from: "a", to: "abc").position(of: NSNotFound, in: .utf16) == NSNotFound)
    }
}
