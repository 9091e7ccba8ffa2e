import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

/// `credential sheet`.
struct SheetCommand: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let path: Bytes = arguments.operands[0]
        let page: Bytes = Bytes(try await opener.openConnected().recoverySheet().html.utf8)
        let file: File
        do {
            file = try File(path, flags: O_WRONLY | O_CREAT | O_EXCL)
        } catch let error as SystemError {
            throw UsageError(
                "\(path.printable) cannot be created: \(error.reason). Choose another name, such as sheet.html.")
        }
        do {
            try file.write(page[...])
        } catch {
            _ = path.withCString { unlink($0) }
            throw error
        }
        try console.result(
            .object(JSON.path(NotePath(bytes: path), as: "file")),
            [
                "Wrote \(path.printable). Open it in a browser, and print it.",
                "It holds no secret until you write your recovery code on it.",
            ])
    }
}
