/// The few words of which real tasks and minutes are made, so that unrelated lines look alike.
enum EverydayWords {
    static let endings: [String] = ["(maybe)", "asap", "at 10:30", "if possible"]
    private static let verbs: [String] = ["buy", "call", "fix", "book", "clean", "send", "read", "check", "order"]
    private static let things: [String] = [
        "milk", "eggs", "the dentist", "the report", "flights", "the car", "the invoice", "tickets", "the slides",
        "bread", "the budget", "the hotel", "insurance", "the bike", "stamps", "the roof",
    ]
    private static let occasions: [String] = ["today", "for work", "before lunch", "#home", "again", "by post"]
    private static let speakers: [String] = ["We", "I", "The team", "The client", "Nobody", "Support"]
    private static let deeds: [String] = ["talked about", "agreed on", "will look at", "forgot about", "asked for"]

    /// The words that each place of a task, or of a sentence, can have. The last place may be empty.
    static func places(isSentence: Bool) -> [[String]] {
        (isSentence ? [speakers, deeds] : [verbs]) + [things, occasions]
    }

    /// The words that can stand where this one does.
    static func alternatives(to word: String) -> [String]? {
        [verbs, things, occasions, speakers, deeds].first { $0.contains(word) }
    }
}
