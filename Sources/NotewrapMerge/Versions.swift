/// One value for each input of a merge.
struct Versions<Value> {
    var base: Value
    var earlier: Value
    var later: Value

    func map<Other>(_ transform: (Value) -> Other) -> Versions<Other> {
        Versions<Other>(base: transform(base), earlier: transform(earlier), later: transform(later))
    }

    func contains(where predicate: (Value) -> Bool) -> Bool {
        predicate(base) || predicate(earlier) || predicate(later)
    }
}

extension Versions where Value == Bool {
    /// The value of whichever side changed it.
    var merged: Bool { earlier == base ? later : earlier }
}
