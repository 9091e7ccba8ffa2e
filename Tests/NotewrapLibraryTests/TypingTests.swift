import Foundation
import Notewrap
import Testing

/// Two people type into one note, each on lines of their own.
@Suite(.timeLimit(.minutes(30))) struct TypingTests {
    static let layouts: [(text: String, habit: Typist.Habit)] = [
        ("alpha\nbeta\n", .oneLine), ("# Notes\n\nalpha\n\nbeta", .oneLine), ("- alpha\n- beta\n", .oneLine),
        ("## A\n- alpha\n\n## B\n- beta\n", .items), ("- alpha\n- beta\n", .items),
        ("## A\nalpha\n\n## B\nbeta\n", .lines), ("alpha\nbeta", .lines),
    ]
    static let seeds: Range<UInt64> = {
        let environment = ProcessInfo.processInfo.environment
        let first = environment["NOTEWRAP_TYPING_SEED"].flatMap(UInt64.init) ?? 0
        return first..<first + (environment["NOTEWRAP_TYPING_RUNS"].flatMap(UInt64.init) ?? 70)
    }()

    func typists(_ pair: Pair, habit: Typist.Habit, seed: UInt64, automatically: Bool) async throws -> sending [Typist]
    {
        let first = try await pair.a.edit(pair.id, automatically: automatically)
        let second = try await pair.b.edit(pair.id, automatically: automatically)
        return [
            Typist(first, after: "alpha", habit: habit, suffix: "a", seed: seed * 2),
            Typist(second, after: "beta", habit: habit, suffix: "b", seed: seed * 2 + 1),
        ]
    }

    /// Each one's words follow their own mark, in the order in which they were typed.
    func check(_ texts: [String: String], words: [[String]]) {
        #expect(texts.keys.sorted() == ["renamed.md"], "\(texts)")
        let found = texts["renamed.md", default: ""].split { $0.isWhitespace }.map(String.init)
            .filter { !["#", "##", "-", "Notes", "A", "B"].contains($0) }
        #expect(found == ["alpha"] + words[0] + ["beta"] + words[1], "\(texts)")
    }

    @Test(arguments: seeds) func everyWordIsThereOnceHoweverTheStepsInterleave(seed: UInt64) async throws {
        var dice = Dice(state: seed)
        let layout = Self.layouts[Int(seed) % Self.layouts.count]
        let pair = try await Pair(layout.text)
        let vaults = [pair.a, pair.b]
        let typists = try await typists(pair, habit: layout.habit, seed: seed, automatically: false)
        let renaming = dice.below(300)
        for step in 0..<300 {
            let side = dice.below(2)
            let (typist, vault) = (typists[side], vaults[side])
            if step == renaming { try await vault.move("n.md", to: "renamed.md") }
            switch dice.below(20) {
            case 0..<8: for _ in 0...dice.below(4) { typist.press() }
            case 8..<11: try await typist.session.save()
            case 11..<13: try await typist.session.look()
            case 13..<16: typist.apply(typist.session.takeIncomingEdits())
            case 16..<19: _ = try await failureCode { try await vault.sync() }
            default: pair.relay.isOffline = !pair.relay.isOffline && dice.below(3) == 0
            }
        }
        pair.relay.isOffline = false
        for typist in typists {
            while !typist.isBetweenWords { typist.press() }
            try await typist.session.save()
        }
        try await pair.settle()
        let texts = try await pair.a.texts()
        check(texts, words: typists.map(\.words))
        for typist in typists {
            try await typist.session.look()
            typist.apply(typist.session.takeIncomingEdits())
            #expect(typist.text == texts["renamed.md"])
        }
    }

    /// With the sessions' own timers, two watches, 200 ms of delay, an outage and a rename.
    @MainActor @Test func everyWordIsThereOnceAfterTypingInRealTime() async throws {
        let seconds = ProcessInfo.processInfo.environment["NOTEWRAP_TYPING_SECONDS"].flatMap(Int.init) ?? 8
        let pair = try await Pair(Self.layouts[3].text)
        let typists = try await typists(pair, habit: .items, seed: 1, automatically: true)
        pair.relay.delay = .milliseconds(200)
        let watches = [pair.a, pair.b].map { vault in Task { for try await _ in vault.watch() {} } }
        let readers = typists.map { typist in
            Task { for await edits in typist.session.incomingEdits { typist.apply(edits) } }
        }
        defer { for watch in watches { watch.cancel() } }

        let keys = seconds * 10
        for key in 0..<keys {
            pair.relay.isOffline = (keys / 3..<keys / 2).contains(key)
            if key == keys * 2 / 3 { try await pair.b.move("n.md", to: "renamed.md") }
            for typist in typists {
                typist.press()
                try await Task.sleep(for: .milliseconds(50))
            }
        }
        for typist in typists { while !typist.isBetweenWords { typist.press() } }
        try await until {
            let states = typists.map(\.session.state)
            return states.contains { !$0.conflicts.isEmpty }
                || states.allSatisfy { $0.isSaved && $0.path == "renamed.md" } && typists[0].text == typists[1].text
        }
        for typist in typists { try await typist.session.close() }
        for reader in readers { await reader.value }
        try await pair.settle()
        check(try await pair.a.texts(), words: typists.map(\.words))
        #expect(try await pair.b.texts() == ["renamed.md": typists[0].text])
    }
}
