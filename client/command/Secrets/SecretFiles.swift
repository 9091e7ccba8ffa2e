import NotewrapCommandLine
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport
import NotewrapSystem

/// Reads secrets from the files that options name. A secret is never in the arguments themselves.
struct SecretFiles: Sendable {
    let arguments: Arguments

    /// The secret in the file that the option names. A byte order mark, line ends and blank lines are not part of it.
    func secret(in option: Option) throws -> String? {
        guard let name = arguments.values[option.name] else { return nil }
        guard name != File.standardInputName || arguments.values.values.count(where: { $0 == name }) == 1 else {
            throw UsageError("Only one secret can come from standard input.")
        }
        let source =
            "\(name == File.standardInputName ? "Standard input" : name.printable), given as \(option.spelling),"
        var bytes: Bytes = []
        defer { bytes.wipe() }
        do {
            bytes = try File.input(name).readAll(limit: 4 * Password.sizeLimit).decodedTextFile()
        } catch let error where error is FormatError || error is SystemError {
            throw UsageError("\(source) cannot be used: \(error).")
        }
        guard let text = String(validating: bytes, as: UTF8.self) else {
            throw UsageError("\(source) is not UTF-8. Save it as UTF-8.")
        }
        let lines = text.unicodeScalars.split { $0 == "\n" || $0 == "\r" }.map { String($0) }
        guard let first = lines.first else { throw UsageError("\(source) is empty.") }
        if [Options.recoveryCodeFile.name, Options.linkFile.name].contains(option.name) { return text }
        let filled = lines.filter { !$0.allSatisfy(\.isWhitespace) }
        // A password with a line break could never be typed at a prompt on the day that the file is gone.
        guard filled.count <= 1 else {
            throw UsageError("\(source) has more than one line. It must hold the secret and nothing else.")
        }
        return filled.first ?? first
    }
}
