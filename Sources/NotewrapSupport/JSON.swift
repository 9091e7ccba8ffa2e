/// A JSON value whose objects keep their order, so that an encoding can be fixed byte for byte.
///
/// Numbers are integers: none of our formats has fractions.
package indirect enum JSON: Sendable, Equatable {
    package struct Field: Sendable, Equatable {
        package let name: String
        package let value: JSON

        package init(_ name: String, _ value: JSON) {
            self.name = name
            self.value = value
        }
    }

    case null
    case bool(Bool)
    case number(Int)
    case string(String)
    case array([JSON])
    case object([Field])

    package subscript(name: String) -> JSON? { fields?.first { $0.name == name }?.value }

    package var fields: [Field]? { if case .object(let fields) = self { fields } else { nil } }
    package var array: [JSON]? { if case .array(let values) = self { values } else { nil } }
    package var string: String? { if case .string(let text) = self { text } else { nil } }
    package var number: Int? { if case .number(let value) = self { value } else { nil } }

    /// Whether this is an object with these fields and no others.
    package func hasExactly(_ names: Set<String>) -> Bool { fields.map { Set($0.map(\.name)) == names } ?? false }

    /// The compact encoding.
    package var text: String {
        switch self {
        case .null: "null"
        case .bool(let value): String(value)
        case .number(let value): String(value)
        case .string(let text): Self.quote(text)
        case .array(let values): "[" + values.map(\.text).joined(separator: ",") + "]"
        case .object(let fields):
            "{" + fields.map { Self.quote($0.name) + ":" + $0.value.text }.joined(separator: ",") + "}"
        }
    }

    private static func quote(_ text: String) -> String {
        var output = "\""
        for scalar in text.unicodeScalars {
            switch scalar {
            case "\"": output += "\\\""
            case "\\": output += "\\\\"
            case "\n": output += "\\n"
            case "\r": output += "\\r"
            case "\t": output += "\\t"
            case "\u{0}"..."\u{1f}", "\u{7f}"..."\u{9f}": output += "\\u00" + [UInt8(scalar.value)].hex
            default: output.unicodeScalars.append(scalar)
            }
        }
        return output + "\""
    }
}

extension JSON: ExpressibleByDictionaryLiteral, ExpressibleByStringLiteral, ExpressibleByIntegerLiteral {
    package init(dictionaryLiteral elements: (String, JSON)...) { self = .object(elements.map { Field($0, $1) }) }
    package init(stringLiteral value: String) { self = .string(value) }
    package init(integerLiteral value: Int) { self = .number(value) }
}
