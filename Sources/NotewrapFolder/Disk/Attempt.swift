import NotewrapSystem

/// Catches a failed system call, which concerns one file. Anything else concerns the whole sync, and is thrown.
func attempt<Value>(_ body: () throws -> Value) throws -> Result<Value, SystemError> {
    do {
        return .success(try body())
    } catch let error as SystemError {
        return .failure(error)
    }
}
