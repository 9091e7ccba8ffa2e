/// One of the two edited versions.
enum Side: CaseIterable {
    case earlier, later

    var other: Side { self == .earlier ? .later : .earlier }
}

/// One value for each side.
struct Sides<Value> {
    var earlier: Value
    var later: Value

    init(_ value: (Side) -> Value) {
        earlier = value(.earlier)
        later = value(.later)
    }

    subscript(side: Side) -> Value { side == .earlier ? earlier : later }
}

/// One value for each input of a merge.
struct Versions<Value> {
    var base: Value
    var earlier: Value
    var later: Value

    var all: [Value] { [base, earlier, later] }

    subscript(side: Side) -> Value {
        get { side == .earlier ? earlier : later }
        set { if side == .earlier { earlier = newValue } else { later = newValue } }
    }

    func map<Other>(_ transform: (Value) -> Other) -> Versions<Other> {
        Versions<Other>(base: transform(base), earlier: transform(earlier), later: transform(later))
    }

    /// Nil unless `transform` gives a value for all three.
    func mapAll<Other>(_ transform: (Value) -> Other?) -> Versions<Other>? {
        guard let base = transform(base), let earlier = transform(earlier), let later = transform(later) else {
            return nil
        }
        return Versions<Other>(base: base, earlier: earlier, later: later)
    }

    func contains(where predicate: (Value) -> Bool) -> Bool {
        predicate(base) || predicate(earlier) || predicate(later)
    }

    /// What each version has at its own position, if it has one.
    func at<Element>(_ positions: Positions) -> Versions<Element?> where Value == [Element] {
        Versions<Element?>(
            base: positions.base.map { base[$0] }, earlier: positions.earlier.map { earlier[$0] },
            later: positions.later.map { later[$0] })
    }

    /// For what either side may lack: the value of whichever side changed it, or else the earlier one's.
    func preferred<Wrapped: Equatable>() -> Wrapped? where Value == Wrapped? {
        earlier == nil || earlier == base ? later ?? earlier : earlier
    }
}

/// Where one thing is in each version that has it.
typealias Positions = Versions<Int?>

extension Versions: Equatable where Value: Equatable {
    /// The value of whichever side changed it, or nil if both did, differently.
    var agreed: Value? { earlier == base ? .some(later) : later == base || later == earlier ? .some(earlier) : .none }

    /// The value of whichever side changed it. If both did, the earlier side's.
    var merged: Value { earlier == base ? later : earlier }
}
