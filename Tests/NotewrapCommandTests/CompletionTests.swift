import Foundation
import NotewrapTestSupport
import Testing

/// Presses Tab in the real shells, then Enter, and sees what the program would have been given.
struct CompletionTests {
    private static let cases: [(typed: String, run: String)] = [
        ("notewrap sy\t", "sync"),
        ("notewrap help sy\t", "help sync"),
        ("notewrap cred\tte\t", "credential test"),
        ("notewrap --home sync --json dev\trev\t", "--home sync --json device revoke"),
        ("notewrap credential add --label password bro\t", "credential add --label password browser-passkey"),
        ("notewrap sync --wa\t--js\t", "sync --watch --json"),
        ("notewrap init --relay https://a:1 --key-store sec\t", "init --relay https://a:1 --key-store secret-service"),
        ("notewrap init --key-store=tp\t", "init --key-store=tpm"),
        ("notewrap key move-store tp\t", "key move-store tpm"),
        ("notewrap resolve x --keep c\t", "resolve x --keep copy"),
        ("notewrap put x dra\t", "put x draft one.md"),
        ("notewrap rm x y dra\t", "rm x y draft one.md"),
        ("notewrap join --password-file dra\t", "join --password-file draft one.md"),
        ("notewrap folder set d\t", "folder set diary"),
        ("notewrap join --folder=d\t", "join --folder=diary"),
        ("notewrap status dra\t", "status dra"),
        ("notewrap join --account dra\t", "join --account dra"),
        ("notewrap completions z\t", "completions zsh"),
        ("notewrap-relay acc\tqu\t", "account quota"),
        ("notewrap-relay serve --open\t--data d\t", "serve --open-signup --data diary"),
    ]

    private static let shells = ["bash", "zsh", "fish"]

    @Test(.needs("zsh and fish", shells.allSatisfy(Subprocess.exists)), arguments: shells + ["zsh, sourced"])
    func tabCompletes(_ setting: String) throws {
        let (scratch, shell) = (try Scratch(), String(setting.prefix { $0 != "," }))
        try scratch.write("work/draft one.md", "")
        try scratch.write("work/diary/monday.md", "")
        for program in ["notewrap", "notewrap-relay"] {
            let script = try Subprocess.run([Subprocess.product(program), "completions", shell]).checked().output
            try scratch.write(shell == "fish" ? "scripts/\(program).fish" : "scripts/_\(program)", script)
            chmod(try scratch.write("bin/\(program)", "#!/bin/sh\necho \"<<$*>>\"\n"), 0o755)
        }
        let source = "source ../scripts/_notewrap; source ../scripts/_notewrap-relay"
        let compinit = "autoload compinit; compinit -u -D"
        let setUp = [
            "bash": source, "zsh": "fpath=(${PWD:h}/scripts $fpath); \(compinit)",
            "zsh, sourced": "\(compinit); \(source)",
            "fish": "set fish_complete_path ../scripts; set fish_autosuggestion_enabled 0",
        ]
        let options = ["bash": ["--norc", "--noprofile"], "zsh": ["-f"], "fish": ["--no-config", "--private"]]
        let terminal = try PseudoTerminal(
            [
                "env", "-i", "-C", scratch["work"], "HOME=" + scratch.path, "PATH=\(scratch["bin"]):/usr/bin:/bin",
                "TERM=xterm", shell,
            ]
                + (options[shell] ?? []), columns: 200)
        terminal.type("\(setUp[setting] ?? ""); notewrap ready\n")
        try terminal.expect("<<ready>>")
        for (typed, run) in Self.cases {
            terminal.type(typed + "\n")
            try terminal.expect("<<")
            // Some shells leave a slash after a directory.
            #expect(try terminal.expect(">>").replacingOccurrences(of: "/>>", with: ">>") == run + ">>", "\(typed)")
        }
        #expect(!terminal.screen.contains("not found") && !terminal.screen.contains("error"), "\(terminal.screen)")
    }
}
