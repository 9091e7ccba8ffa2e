import Notewrap
import NotewrapCommandLine
import NotewrapKeys
import NotewrapSupport
import NotewrapSystem

/// Puts a new recovery code before the user, and tells the vault only once an output has taken it.
struct CodeHandover {
    let code: RecoveryCode
    let vault: Vault
    let console: Console
    /// A new shared vault's only other credential, which is printed with `code`.
    var ownerCode: RecoveryCode?

    private var warning: String {
        ownerCode == nil
            ? "The recovery code could not be shown. To replace it: notewrap credential add recovery-code"
            : "The codes could not be shown. \(Verdict.noCredential) To go on, \(Verdict.startAgain)"
    }

    /// Prints a command's whole result.
    func show(_ json: JSON, _ lines: [String]) async throws {
        do {
            try console.result(json, lines)
        } catch {
            var failure = Failure(error)
            failure.advice.append(warning)
            throw failure
        }
        await record(printedTo: .standardOutput)
    }

    /// Prints text that more output will follow. Standard error stands in for an output that fails.
    func show(_ lines: [String]) async {
        let text = Bytes((lines.joined(separator: "\n") + "\n").utf8)
        await record(printedTo: [File.standardOutput, .standardError].first { (try? $0.write(text[...])) != nil })
    }

    /// Runs work that ends by printing the code among its JSON fields, or by throwing a failure that has them.
    func showInJSON(_ work: () async throws -> Void) async throws {
        do {
            try await work()
        } catch var failure as Failure {
            let wasPrinted = (try? printLine(failure.json.text)) != nil
            await record(printedTo: wasPrinted ? .standardOutput : nil)
            failure.hasPrintedJSON = true
            throw failure
        }
        await record(printedTo: .standardOutput)
    }

    /// Has the user type the code back. The vault exists by now, so nothing here can fail the command.
    func confirmSaved() {
        guard !console.wantsJSON, File.standardOutput.isTerminal, let terminal = Terminal() else { return }
        do {
            try terminal.ask("To check your copy, type the recovery code from it: ") { answer in
                guard !answer.isEmpty else { throw UsageError("Save the code first. Nobody can give it to you later.") }
                guard try RecoveryCode(answer) == code else { throw UsageError("That is another recovery code.") }
            }
            console.tell("Your copy is right.")
        } catch {
            console.warn(
                "The recovery code was not confirmed. Save it now, or make another: notewrap credential add recovery-code"
            )
        }
    }

    private func record(printedTo output: File?) async {
        guard let output, !Self.discardsEverything(output) else { return console.warn(warning) }
        // If this fails, `status` asks for a new code needlessly, which is the harmless way to be wrong.
        if let ownerCode { try? await vault.markShown(ownerCode) }
        try? await vault.markShown(code)
    }

    private static func discardsEverything(_ output: File) -> Bool {
        guard let given = try? output.status(), let null = try? File(Bytes("/dev/null".utf8)).status() else {
            return false
        }
        return given.device == null.device && given.inode == null.inode
    }
}
