import Testing

@Suite struct StandinTests {
    @Test(arguments: [
        Example(
            "a task that repeats is ticked", "- [ ] water plants every week 2026-03-01",
            "- [ ] water plants every week 2026-03-08⏎- [x] water plants every week 2026-03-01",
            "- [ ] water plants and herbs every week 2026-03-01", gives: nil),
        Example(
            "an item moves, and is typed elsewhere too", "1. a⏎   - follow up⏎2. b",
            "- x⏎  - follow up⏎⏎text⏎⏎1. a⏎2. follow up⏎3. b", "1. a⏎   - follow up⏎     with Ann⏎2. b", gives: nil),
        Example(
            "two paragraphs that start alike change places", "ran⏎in the rain⏎⏎ran⏎by a lake",
            "ran⏎by a lake⏎⏎ran⏎in the rain", "ran⏎in the rain⏎⏎ran far⏎by a lake", gives: nil),
        Example(
            "one of two equal items moves with its text", "- same⏎  note⏎- same⏎- b",
            "- same⏎- b⏎  - same⏎    id:: 1⏎    note", "- same⏎  note⏎  - child⏎- same⏎- b", gives: nil),
        Example(
            "a new list has one item like an old one", "- call Ann⏎- order tea #home", "- email tea #home⏎- pay rent",
            "…  the green one", gives: nil),
        Example(
            "two items share only a link", "- a⏎  - pay the invoice [[Project X]]",
            "- a⏎  - send bread [[Project X]]", "- a⏎- pay the invoice [[Project X]]", gives: nil),
        Example(
            "a task elsewhere differs in a word from a plain item", "# A⏎- book the car [[Project X]]⏎# B",
            "# A⏎# B⏎- [ ] book the hall [[Project X]]", "# A⏎- book the car [[Project X]]⏎  at noon⏎# B", gives: nil),
        Example(
            "a row is made like its neighbour", "|k|n|⏎|-|-|⏎|jam|3|⏎|tea|3|", "|k|n|⏎|-|-|⏎|tea|3|⏎|tea|3|",
            "|k|n|⏎|-|-|⏎|jam|3|⏎|tea|4|", gives: nil),
        Example(
            "a new row is like one that is renamed", "|k|n|by|⏎|-|-|-|⏎|the car|2|Ann|⏎|tea|5|Cy|",
            "|k|n|by|⏎|-|-|-|⏎|van|2|Ann|⏎|tea|5|Cy|⏎|the bus|Ann|2|", "|k|n|by|⏎|-|-|-|⏎|tea|5|Cy|⏎|the car|2|Ann|",
            gives: nil),
        Example(
            "new code with some old lines takes a moved block's place", "```⏎pass⏎a = 1⏎b⏎c⏎```⏎⏎text",
            "```⏎pass⏎b⏎z⏎```⏎⏎text⏎⏎```⏎pass⏎a = 1 # z⏎b⏎c⏎```", "```⏎pass # now⏎a = 1⏎b⏎c⏎```⏎⏎text", gives: nil),
        Example(
            "one of two rows of a name goes, and the other changes", "|k|a|b|⏎|-|-|-|⏎|bike|1|1|⏎|bike|1|2|",
            "|k|a|b|⏎|-|-|-|⏎|bike|1|done|", "|k|a|b|⏎|-|-|-|⏎|bike|no|1|⏎|bike|1|2|", gives: nil),
        Example(
            "a row further down has only an old one's name", "|k|a|b|⏎|-|-|-|⏎|tea|Ann|no|⏎|jam|2|Bob|",
            "|k|a|b|⏎|-|-|-|⏎|jam|2|Bob|⏎|tea|12|1|", "|k|a|b|⏎|-|-|-|⏎|green tea|Ann|no|⏎|jam|2|Bob|", gives: nil),
        Example(
            "deleted code moves and changes in every line", "```py⏎}⏎end⏎```⏎⏎text", "text",
            "text⏎⏎```py⏎} # a⏎end # b⏎```", gives: nil),
        Example(
            "one item goes on from the old words, and another differs in one", "- [ ] clean the garage",
            "- [ ] buy the garage⏎- [ ] clean the garage [[Project X]]", "…  effort:: 2", gives: nil),
        Example(
            "one of two equal items is outdented", "- a⏎  - run⏎  - run⏎  - b", "- a⏎  - run⏎  - b⏎- run",
            "- a⏎  - run⏎    - child⏎  - run⏎  - b", gives: nil),
        Example(
            "a heading moves under a new namesake", "### Done⏎## Notes⏎text", "## Done⏎### Done⏎## Notes⏎text",
            "### Done today⏎## Notes⏎text", gives: nil),
        Example(
            "a heading comes under a new namesake", "## Notes⏎text⏎### Done", "## Done⏎### Done⏎## Notes⏎text",
            "## Notes⏎text⏎### Done today", gives: nil),
    ])
    func editNeverGoesToALineThatStandsInForTheOldOne(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "a new row further down has two cells of a deleted one", "|k|a|b|c|⏎|-|-|-|-|⏎|Bob||3|2|⏎|tea|12||done|",
            "|k|a|b|c|⏎|-|-|-|-|⏎|tea|12||done|⏎|Ann|no|3|2|",
            "|k|a|b|c|⏎|-|-|-|-|⏎|Bob||3|2|⏎|jam|7|no|yes|⏎|tea|12||done|", gives: nil),
        Example(
            "a row gets a value that its neighbour had", "|k|a|b|⏎|-|-|-|⏎|tea|Bob|1|⏎|eggs|3|Ann|⏎|Bob|2||",
            "|k|a|b|⏎|-|-|-|⏎|tea|Bob|1|⏎|bread|3|1|⏎|Bob|Ann||",
            "|k|a|b|⏎|-|-|-|⏎|tea|Bob|1|⏎|eggs|3|Ann|⏎|jam|no|no|⏎|Bob|2||", gives: nil),
        Example(
            "a new item further down has words of a deleted one", "- call Ann today⏎- tea", "- tea⏎- call Bob today",
            "- call Ann today⏎- jam⏎- tea", gives: nil),
    ])
    func additionIsNotPlacedByALineInDoubt(example: Example) { example.check() }

    @Test func itemDoesNotLeaveItsListForANewOneAbove() {
        let base = "- one⏎- two⏎- three⏎- four"
        let moved = "- [ ] task⏎  - child⏎⏎- two⏎- three⏎- four⏎- one"
        Example("", base, "- one⏎- new⏎- two⏎- three⏎- four", moved, gives: nil).check()
    }

    @Test func additionDoesNotFollowANewLineThatIsLikeItsDeletedNeighbour() {
        let (slides, budget) = ("Ann is waiting for the slides #home.", "Ann is waiting for the budget [[Project X]]")
        let rest = "\(budget) at 10:30.⏎The client is waiting for Bob."
        Example("", "\(slides)⏎\(budget).", rest, "\(slides)⏎Milk came.⏎\(budget).", gives: nil)
            .check()
    }
}
