extension Int {
    /// This many bytes, for a person. A whole number of binary units, as a quota often is, keeps those.
    package var asSize: String {
        guard self >= 10_000 else { return self == 1 ? "1 byte" : "\(self) bytes" }
        for (name, shift) in [("TiB", 40), ("GiB", 30), ("MiB", 20)] where isMultiple(of: 1 << shift) {
            if self >> shift < 1000 { return "\(self >> shift) \(name)" }
        }
        var value: Double = Double(self) / 1000
        var units: ArraySlice<String> = ["kB", "MB", "GB", "TB", "PB", "EB"]
        while value >= 999.95 {
            value /= 1000
            units.removeFirst()
        }
        let tenths: Int = Int((value * 10).rounded())
        return "\(tenths / 10)" + (tenths % 10 == 0 ? "" : ".\(tenths % 10)") + " " + (units.first ?? "")
    }
}
