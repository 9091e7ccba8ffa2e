import NotewrapStore
import NotewrapSupport

/// How many of the vault's notes the folder does not get. It is kept by page, so that no sync has to count them all.
struct LeftOut: Equatable {
    var ignored: [Int] = [Int](repeating: 0, count: PageSet.pageCount)
    /// Those that it would get if its rules were accepted.
    var barred: [Int] = [Int](repeating: 0, count: PageSet.pageCount)
    /// Those that this device's exclusions keep out.
    var excluded: [Int] = [Int](repeating: 0, count: PageSet.pageCount)

    mutating func reset(page: Int) {
        ignored[page] = 0
        barred[page] = 0
        excluded[page] = 0
    }
}

extension LeftOut: BinaryCodable {
    init(from reader: inout ByteReader) throws {
        ignored = try ignored.map { _ in try reader.number() }
        barred = try barred.map { _ in try reader.number() }
        excluded = try excluded.map { _ in try reader.number() }
    }

    func write(to writer: inout ByteWriter) { for count in ignored + barred + excluded { writer.number(count) } }
}
