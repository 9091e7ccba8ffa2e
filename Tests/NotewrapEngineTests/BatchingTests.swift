import Notewrap
import Testing

struct BatchingTests {
    @Test func hugeFilesEachGetAnEntryAndNoneIsEmpty() throws {
        let lab = try Lab()
        let edits = ["a.bin", "b.bin"].map { name in
            let version = NoteVersion(
                path: NotePath(name), content: Content(hash: .zero, size: 1 << 30), modified: 0)
            return Edit(id: lab.chance.value(), base: nil, new: version)
        }
        #expect(Batching.batches(of: edits) == [[0], [1]])
    }
}
