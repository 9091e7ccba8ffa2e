import Dispatch
import Glibc
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapSupport

hardenProcess()
tuneHeap()
KeyStores.silenceLibraries()
DispatchQueue.global().async { warmUpOpenSSL() }
Task.detached {
    let words = Arguments.words
    let wantsJSON = words.prefix { $0.text != "--" }.contains { $0.text == Options.json.spelling }
    var console = Console(wantsJSON: wantsJSON)
    var status: Int32 = 0
    do {
        let parsed = Result { try Commands.program.parse(words) }
        if case .failure = parsed, words.contains(where: \.holdsLink) { throw UsageError.linkInArguments }
        switch try parsed.get() {
        case .show(let text): try printLine(text)
        case .run(let command, let given):
            let arguments: Arguments = try given.settlingVault(of: command, console: &console)
            try await command.action(Context(arguments: arguments, console: console))
        }
    } catch {
        status = console.report(Failure(error))
    }
    // Nothing is buffered and the vault is closed. The C libraries' own clean-up would only cost time.
    _exit(status)
}
// An async main would end this thread, and the process would then look like a zombie to ps and to debuggers.
while true { pause() }
