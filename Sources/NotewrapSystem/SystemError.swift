import Glibc
import NotewrapSupport

/// A failed system call.
package struct SystemError: Error, Equatable, CustomStringConvertible {
    package let code: Int32
    package let action: String

    package init(_ code: Int32, _ action: String) {
        self.code = code
        self.action = action
    }

    package var reason: String { String(cString: strerror(code)) }
    package var description: String { "cannot \(action): \(reason)" }
}

/// Makes a system call, again if a signal interrupts it, and throws if it fails.
@discardableResult
package func systemCall<Value: SignedInteger>(_ action: @autoclosure () -> String, _ call: () -> Value) throws -> Value
{
    while true {
        let result = call()
        if result >= 0 { return result }
        let code = errno
        if code != EINTR { throw SystemError(code, action()) }
    }
}

/// Runs `body`, and gives nil if it fails with one of these error numbers.
@discardableResult
package func unless<Value>(_ codes: Int32..., do body: () throws -> Value) throws -> Value? {
    do {
        return try body()
    } catch let error as SystemError where codes.contains(error.code) {
        return nil
    }
}

extension Array where Element == UInt8 {
    package func withCString<Result>(_ body: (UnsafePointer<CChar>) throws -> Result) rethrows -> Result {
        try withUnsafeTemporaryAllocation(of: CChar.self, capacity: count + 1) { buffer in
            withUnsafeBytes { UnsafeMutableRawBufferPointer(buffer).copyMemory(from: $0) }
            buffer[count] = 0
            return try body(UnsafePointer(buffer.baseAddress.unsafelyUnwrapped))
        }
    }
}
