import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct PagingTests {
    /// Puts `b` seven entries behind a relay that gives two at a time. `change` is told each page's number.
    private func lab(changing change: @escaping (inout LogPage, Int) throws -> Void) throws -> Lab {
        let lab = try Lab()
        for number in 1...7 { try lab.edit(lab.a, "\(number).md", "text \(number)") }
        var pages = 0
        lab.lieAboutLog { page in
            pages += 1
            page.entries = Array(page.entries.prefix(2))
            try change(&page, pages)
        }
        return lab
    }

    @Test func eachPageOfTheLogIsAskedForOnce() throws {
        var sizes: [Int] = []
        let lab = try lab { page, _ in sizes.append(page.entries.count) }
        try lab.b.sync()
        #expect(sizes == [2, 2, 2, 1] && lab.b.folder.files == lab.a.folder.files)
    }

    @Test(arguments: 1...4) func lieOnAnyPageIsCaught(bad: Int) throws {
        try lab { page, number in if number == bad { page.entries[0].body?[70] ^= 1 } }.expectCaught()
    }

    @Test func pageIsKeptWhenTheNextIsLost() throws {
        let lab = try lab { _, number in if number == 2 { throw SimulatedRelay.unreachable } }
        let before = try lab.b.chain.head.sequence
        #expect(failure { try lab.b.sync() } == .relayUnreachable)
        #expect(try lab.b.chain.head.sequence == before + 2)
        try lab.b.sync()
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test func tableAgreesWithADictionaryThroughCommitsAndDiscards() throws {
        let lab = try Lab()
        try lab.a.local { store in
            // A kind that no record has yet.
            let table: PagedTable<NotePath, Int> = PagedTable(store: store.records, kind: .aliases)
            var (model, stored): ([NotePath: Int], [NotePath: Int]) = ([:], [:])
            for round in 0..<12 {
                if round == 7 {
                    try table.removeAll()
                    model = [:]
                }
                for step in 0..<2000 {
                    let bytes = lab.chance.bytes(3)
                    let (key, value) = (NotePath(bytes: [bytes[0], bytes[1] % 8]), bytes[2] < 90 ? nil : step)
                    try #require(try table.get(key) == model[key])
                    try table.set(key, value)
                    model[key] = value
                }
                if round % 3 == 2 { model = stored } else { try store.transaction.commit(also: table.flush) }
                stored = model
                if round % 3 != 0 { table.forget() }
                #expect(try Dictionary(table.all().map { ($0.key, $0.value) }) { _, _ in -1 } == model)
            }
        }
    }
}
