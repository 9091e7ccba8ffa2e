import NotewrapMerge
import Testing

@Suite struct WordTests {
    @Test(arguments: [
        ["the quick brown fox", "the slow brown fox", "the quick red fox", "the slow red fox"],
        ["- [ ] buy milk", "- [x] buy milk", "- [ ] buy oat milk", "- [x] buy oat milk"],
        ["red fish", "blue fish", "red bird", "blue bird"],
        ["hello world", "hello World", "hello world.", "hello World."],
        ["мама мыла раму", "папа мыла раму", "мама мыла окно", "папа мыла окно"],
        ["今天天气很好。", "明天天气很好。", "今天天气不好。", "明天天气不好。"],
        ["私は猫が好きです", "彼は猫が好きです", "私は犬が好きです", "彼は犬が好きです"],
        ["ฉันชอบกินข้าวผัด", "เขาชอบกินข้าวผัด", "ฉันชอบกินข้าวต้ม", "เขาชอบกินข้าวต้ม"],
        ["🇫🇷🇩🇪🇮🇹", "🇫🇮🇩🇪🇮🇹", "🇫🇷🇩🇪🇮🇪", "🇫🇮🇩🇪🇮🇪"],
    ])
    func editsOfDifferentWordsAreBothKept(texts: [String]) {
        #expect(merge(texts[0], texts[1], texts[2]) == .text(texts[3], .words))
        #expect(merge(texts[0], texts[2], texts[1]) == .text(texts[3], .words))
    }

    @Test(arguments: [
        ["the quick fox", "the slow fox", "the red fox"],
        ["unhelpful", "helpful", "unhelpfully"],
        ["meet at 10:30", "meet at 11:30", "meet at 10:45"],
        ["buy milk", "buy milk today", "buy milk and eggs"],
        ["今天很好", "明天很好", "今年很好"],
        ["コンピュータ", "カンピュータ", "コンピューター"],
        ["กรม", "ครม", "กรน"],
    ])
    func editsOfTheSameWordsConflict(texts: [String]) {
        #expect(merge(texts[0], texts[1], texts[2]) == .conflict(.sameWords))
        #expect(merge(texts[0], texts[2], texts[1]) == .conflict(.sameWords))
    }

    @Test(arguments: [
        ["a 👨‍👩‍👧 b", "a 👩‍👩‍👧 b", "a 👨‍👩‍👦 b"],
        ["a 🇫🇷 b", "a 🇬🇷 b", "a 🇫🇮 b"],
        ["a 👍 b", "a 👎 b", "a 👍🏽 b"],
        ["a e\u{301} b", "a o\u{301} b", "a e\u{300} b"],
    ])
    func graphemeClusterIsNeverSplit(texts: [String]) {
        #expect(merge(texts[0], texts[1], texts[2]) == .conflict(.sameWords))
    }

    @Test func normalisingAWordIsAnEdit() {
        #expect(
            merge("cafe\u{301} at noon", "caf\u{E9} at noon", "cafe\u{301} at ten") == .text("caf\u{E9} at ten", .words)
        )
    }

    @Test func sharedWordEditCountsOnce() {
        #expect(merge("a b c d e", "A b c d E", "A b C d e") == .text("A b C d E", .words))
        #expect(merge("buy milk", "buy milk and", "buy milk and eggs") == .text("buy milk and eggs", .words))
    }

    @Test func sameNewWordsAreNotWrittenTwice() {
        #expect(merge("we are a shop", "we work at a shop", "we are at a shop") == .conflict(.sameWords))
        #expect(merge("call Ada now", "next week call Ada now", "call Ada now next week") == .conflict(.sameWords))
    }

    @Test func editFollowsItsWordThroughRewrapping() {
        #expect(
            merge("one two three four\nfive six\n", "one two three\nfour five six\n", "one two three FOUR\nfive six\n")
                .text
                == "one two three\nFOUR five six\n")
    }

    @Test func editInsideARewriteConflicts() {
        #expect(
            merge(
                "Ada will bring the cake on Monday", "Nobody has seen the keys since June",
                "Ada will bring a cake on Monday")
                == .conflict(.sameWords))
    }
}
