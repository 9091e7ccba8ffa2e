import COpenSSL

package enum CryptoError: Error, Equatable {
    /// The key or the context is not the one that sealed the data.
    case wrongKey
    /// The data was altered, cut short or extended.
    case authenticationFailed
    case invalidParameter(String)
    /// OpenSSL or libargon2 failed in the named call, usually for lack of memory.
    case libraryFailure(String)
}

func check(_ status: Int32, _ call: StaticString) throws {
    guard status <= 0 else { return }
    ERR_clear_error()
    throw CryptoError.libraryFailure(call.description)
}

func require<Value>(_ value: Value?, _ call: StaticString) throws -> Value {
    guard let value else {
        ERR_clear_error()
        throw CryptoError.libraryFailure(call.description)
    }
    return value
}

extension UnsafeRawBufferPointer {
    var start: UnsafePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }
}

extension UnsafeMutableRawBufferPointer {
    var start: UnsafeMutablePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }
}
