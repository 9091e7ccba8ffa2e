import Glibc
import NotewrapCommandLine

hardenProcess()
do {
    switch try RelayCommands.program.parse(Arguments.words) {
    case .show(let text): try printLine(text)
    case .run(let command, let arguments):
        try command.action(arguments.addingEnvironment(for: RelayCommands.program.options + command.options))
    }
} catch {
    printError("error: \(error)")
    exit(error is UsageError ? 2 : 1)
}
