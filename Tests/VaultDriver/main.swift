// Ages a vault for a benchmark: adds a line to one note after another, and uploads each edit on its own.
import FoundationEssentials
import Glibc
import Notewrap
import NotewrapKeyStore

guard CommandLine.arguments.count == 3, let count = Int(CommandLine.arguments[2]) else {
    print("usage: vault-driver HOME EDITS")
    exit(2)
}
let home = URL(filePath: CommandLine.arguments[1])
let vault = try await Vault.open(directory: home) { _, namespace in
    try FileKeyProvider(directory: home, namespace: namespace)
}
let paths = try await vault.list().map(\.path)
for number in 0..<count {
    let note = try await vault.note(at: paths[number * 7919 % paths.count])
    try await vault.write(note.content + Data("- edit \(number)\n".utf8), to: note.path, basedOn: note.revision)
    try await vault.sync()
}
