import Notewrap
import NotewrapCommandLine
import NotewrapFolder

/// Shows each conflict on the terminal, and asks what to do with it.
struct ConflictWalk {
    private enum Choice: String, CaseIterable {
        case note, copy, both, edit, skip, quit
    }

    let conflicts: MirroredConflicts
    let terminal: Terminal
    let console: Console

    /// - Parameter path: A note or a copy. Nil for all of them.
    func run(at path: NotePath?) async throws {
        let found: [Conflict] = console.read(try await conflicts.list(at: path))
        guard !found.isEmpty else { return try console.result(.null, ["No conflicts."]) }
        try await conflicts.requireWritable()
        for (place, conflict) in found.enumerated() {
            guard try await settle(conflict, title: "Conflict \(place + 1) of \(found.count)") else { break }
        }
        let left: Int = console.read(try await conflicts.list(at: nil)).count
        let rest: String =
            left == 0 ? "No conflicts are left." : "\(counted(left, "conflict is", plural: "conflicts are")) left."
        try console.result(
            .null,
            ["", rest + console.namingVault(in: " To send what you settled to your other devices: notewrap sync")])
    }

    /// Asks until the conflict is settled or skipped. False if the user wants to stop.
    private func settle(_ conflict: Conflict, title: String) async throws -> Bool {
        while let shown = try await conflicts.show(conflict) {
            console.tell("\n" + title)
            var patch: Patch = Patch()
            patch.add(shown.conflict, lines: shown.sides?.diff())
            try patch.print(on: console, orJSON: .null)
            let choice: Choice = try ask(about: shown)
            if choice == .skip || choice == .quit { return choice == .skip }
            guard let settlement = try await carryOut(choice, on: shown) else { continue }
            try console.result(.null, [settlement.sentence])
            break
        }
        return true
    }

    private func ask(about shown: ShownConflict) throws -> Choice {
        let canEdit: Bool = shown.sides?.note != nil
        let offered: [Choice] = Choice.allCases.filter { canEdit || $0 != .edit }
        let first: String = shown.conflict.note == nil ? "Keep (n)othing" : "Keep the (n)ote"
        let question: String =
            "\(first), the (c)opy or (b)oth; \(canEdit ? "(e)dit the two together; " : "")(s)kip; (q)uit: "
        return try terminal.ask(question) { answer in
            let word: String = answer.lowercased() == "nothing" ? "note" : answer.lowercased()
            guard !word.isEmpty, let choice = offered.first(where: { $0.rawValue.hasPrefix(word) }) else {
                throw UsageError("Answer with one of the letters in brackets.")
            }
            return choice
        }
    }

    /// Nil if the conflict is still there, and has to be shown again.
    private func carryOut(_ choice: Choice, on shown: ShownConflict) async throws -> Settlement? {
        switch choice {
        case .note, .copy:
            if try console.changed(await conflicts.keep(shown, copy: choice == .copy)) { return .kept(choice.rawValue) }
            console.tell("One of the two has changed meanwhile, so nothing was done.")
            return nil
        case .both:
            return try console.changed(await conflicts.keepBoth(at: shown.conflict.copy)).first.map(Settlement.renamed)
        case .edit:
            do {
                return .edited(
                    try await ConflictEdit(conflicts: conflicts, editor: Editor(), console: console).run(shown))
            } catch let failure as Failure where failure.code == ConflictEdit.unsettledCode {
                console.suggest(([failure.message] + failure.advice).joined(separator: "\n"))
                return nil
            }
        case .skip, .quit: return nil
        }
    }
}
