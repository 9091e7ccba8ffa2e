import NotewrapSupport

/// A promise of a parser that an input has broken.
package struct Finding: Error, CustomStringConvertible {
    package let description: String
}

/// One way into a parser.
package struct Probe {
    package let name: String
    /// Inputs that it accepts.
    package let seeds: [Bytes]
    /// Says whether the input was accepted. Whatever it throws is a defect, and so is a trap.
    package let run: (Bytes) throws -> Bool

    init(_ name: String, seeds: [Bytes], run: @escaping (Bytes) throws -> Bool) {
        (self.name, self.seeds, self.run) = (name, seeds, run)
    }

    /// Decodes a value, which must encode to the same bytes again.
    init<Value: BinaryCodable>(_ name: String, canonical seeds: [Value]) {
        self.init(name, seeds: seeds.map(\.encoded)) { try Value.decodedCanonically($0) != nil }
    }
}

/// A family of parsers. An input's first byte picks the probe, which gets the rest.
package struct Harness {
    package enum Family: String, CaseIterable, Sendable {
        case requests, entries, bodies, records, files, backups, extracts, texts
    }

    package let probes: [Probe]

    /// - Parameter directory: An empty one, for the parsers that read only files.
    package init(_ family: Family, directory: String) throws {
        probes =
            switch family {
            case .requests: try RequestProbes().all
            case .entries: try EntryProbes().all
            case .bodies: try BodyProbes().all
            case .records: try RecordProbes().all
            case .files: try KeyFileProbes().all + DeviceFileProbes().all
            case .backups: try BackupProbes(directory: directory).all
            case .extracts: try ExtractProbes(directory: directory).all
            case .texts: try TextProbes().all + PairingProbes().all
            }
    }

    package var seeds: [Bytes] {
        probes.enumerated().flatMap { number, probe in probe.seeds.map { [UInt8(number)] + $0 } }
    }

    package func run(_ input: Bytes) throws {
        guard let first = input.first else { return }
        _ = try probes[Int(first) % probes.count].run(Bytes(input.dropFirst()))
    }
}

func require(_ condition: Bool, _ promise: String) throws {
    guard condition else { throw Finding(description: promise) }
}

/// Nil if `parse` refuses with the kind of error that its callers expect. Any other kind is thrown on.
func unlessRefused<Value, Expected: Error>(with _: Expected.Type, _ parse: () throws -> Value) throws -> Value? {
    do {
        return try parse()
    } catch is Expected {
        return nil
    }
}

extension BinaryCodable {
    static func decodedCanonically(_ bytes: Bytes) throws -> Self? {
        guard let value = try unlessRefused(with: FormatError.self, { try Self(decoding: bytes) }) else { return nil }
        try require(value.encoded == bytes, "a \(Self.self) has only one encoding")
        return value
    }
}
