import NotewrapSupport

extension JSON {
    var base64URLBytes: Bytes? { string.flatMap { Bytes(base64URL: $0) } }
    var hexBytes: Bytes? { string.flatMap { Bytes(hex: $0) } }

    func requireExactly(_ names: [String]) throws {
        guard hasExactly(Set(names)) else {
            throw PasskeyError.malformedRecord("it must have exactly the fields \(names.joined(separator: ", "))")
        }
    }

    func required<Value>(_ name: String, _ read: (JSON) -> Value?) throws -> Value {
        guard let value = self[name].flatMap(read) else {
            throw PasskeyError.malformedRecord("its \(name) is not in the canonical encoding")
        }
        return value
    }
}

extension PasskeyError {
    static func malformedRecord(_ reason: String) -> PasskeyError {
        PasskeyError(.invalidInput, "This is not a valid passkey record: \(reason). Use an undamaged copy.")
    }
}
