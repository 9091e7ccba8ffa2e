import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

// Stores one of everything with the programs beside this one, for `NotewrapFrozenTests` to open for ever.

guard CommandLine.arguments.count == 2, !FileManager.default.fileExists(atPath: CommandLine.arguments[1]) else {
    print("usage: fixture-maker NEW-FILE.tar.xz")
    exit(2)
}
try await makeFixture(at: CommandLine.arguments[1])

func makeFixture(at path: String) async throws {
    let world = try World()
    let (scratch, key, tpm, keyring) = (world.scratch, try SoftwareKey(), try SoftwareTPM(), try GnomeKeyring())
    let kernelKeyring = ScratchKeyring()
    let withKey = ["--passkey-device", key.path, "--pin-file", key.pinFile]

    // A log with every kind of entry, and every kind of note.
    let a = try world.create(files: [
        "plan.md": "one\ntwo\nthree\n", "lists/caf\u{e9}.md": "tea\n", "gone.md": "gone\n",
    ])
    try scratch.write("hpke-code", world.recoveryCode)
    try a.shell("mkdir empty; echo true > run; chmod +x run; yes chunks | head -c 2000000 > large; notewrap sync")
    let (b, leaver) = (try world.join("b", with: world.byPassword), try world.join("leaver", with: world.byPassword))
    try leaver.json("logout")
    try a.shell("rm gone.md; notewrap sync")
    try a.json(["prune", "--keep", "0", "--yes"] + world.byPassword)
    // A manifest that spills into blobs, and then enough to replay that a checkpoint is due.
    try a.shell("mkdir many; for n in {1..400}; do echo $n > many/one-of-many-notes-$n.md; done; notewrap sync")
    try a.shell("for n in 1 2; do echo $n >> large; notewrap sync; done")
    // A merge, a conflict, and one note that both devices make.
    try a.shell("sed -i s/one/ONE/ plan.md; echo coffee > lists/caf*; notewrap sync; echo twin | notewrap put twin.md")
    try b.shell("sed -i s/three/THREE/ plan.md; echo cocoa > lists/caf*; echo twin > twin.md; notewrap sync")
    try a.json(["device", "revoke", a.json("device", "list").id(where: "name", is: "b")] + world.byPassword)
    try a.shell("notewrap sync; mv run script; notewrap sync")

    // Every kind of slot. The first recovery code was absent at the revocation, so it has one for HPKE.
    let pbkdf2 = try scratch.write("pbkdf2-password", "seven violet tractors hum")
    try a.json(
        ["credential", "add", "password", "--new-password-file", pbkdf2, "--new-kdf", "pbkdf2"] + world.byPassword)
    try scratch.write(
        "code", a.json(["credential", "add", "recovery-code"] + world.byPassword)["recoveryCode"].string ?? "")
    try a.json(
        ["credential", "add", "passkey", "--new-passkey-device", key.path, "--new-pin-file", key.pinFile]
            + world.byPassword)

    // A sync that died just after it had swapped out a file with a fresh edit.
    try a.shell("printf 'one\\ntwo\\nthree\\n' > swap.md; notewrap sync")
    let killed = try world.join("killed", with: world.byPassword)
    try a.shell("sed -i s/one/ONE/ swap.md; notewrap sync")
    try killed.shell(
        """
        ! strace -f -o /dev/null -P swap.md -e trace=renameat2 -e inject=renameat2:signal=KILL "$PROGRAM" sync
        waiting=$(ls -d .notewrap-tmp-*); sed s/three/THREE/ swap.md > edit; mv $waiting swap.md; mv edit $waiting
        """)

    // A state directory for every other key store.
    let stores = [
        "passphrase": ["--passphrase-file", try scratch.write("passphrase", "velvet anchor seldom whistles")],
        "passkey": withKey, "tpm": ["--tpm-tcti", tpm.tcti], "secret-service": [],
    ]
    for (store, options) in stores {
        var device = world.device(store)
        device.environment = kernelKeyring.environment.merging(keyring.environment) { $1 }
        try device.json(device.enrolment("join", keyStore: store, hasFolder: false) + world.byPassword + options)
    }
    try FileManager.default.removeItem(atPath: scratch["tpm-home/tpm-tcti"])
    for (name, memory) in ["key": key.memory, "tpm": tpm.memory, "keyring": keyring.memory] {
        try scratch.write(name + ".memory", memory)
    }

    // The pause lets it remember the names in the large folder.
    try a.shell(
        "sleep 3; notewrap sync; cp -a . ../synced; rm ../synced/.notewrap; echo unsent | notewrap put unsent.md")
    try a.json("backup", scratch["device.backup"])
    let relay = Subprocess.product("notewrap-relay")
    try Subprocess.run([relay, "account", "quota", "ada", "3GiB", "--data", world.relay.data]).checked()
    try Subprocess.run([relay, "backup", scratch["relay.backup"], "--data", world.relay.data]).checked()
    let cluster = try Cluster()
    try Subprocess.run([relay, "restore", scratch["relay.backup"], "--database", cluster.url]).checked()
    try scratch.write("relay.sql", cluster.dump())
    world.relay.stop()

    // What an app stores.
    let directory = URL(filePath: scratch["app"])
    let provider = try FileKeyProvider(directory: directory)
    try await SealedFile(at: directory.appending(path: "sealed"), provider: provider).write(Data("a sealed file".utf8))
    try await SecretStore(directory: directory, provider: provider).store(Data("a secret".utf8), as: "token")
    do {
        let home = URL(filePath: a.home)
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        try scratch.write("app/revision", await vault.note(at: "plan.md").revision.rawValue)
    }

    // A conversation that takes every route.
    let other = try World()
    let proxy = try Impostor("transcribe", "\(other.relay.port)", scratch["conversation"])
    let (first, second) = (other.device("first"), other.device("second"))
    try first.shell("head -c 270000 /dev/urandom > large")
    let created = try first.json(first.enrolment("init", relay: proxy.url) + other.byPassword)
    try scratch.write("conversation-code", created["recoveryCode"].string ?? "")
    try second.json(second.enrolment("join", relay: proxy.url) + other.byPassword)
    try second.shell("echo edit > note.md; notewrap sync")
    try first.json(["key", "rotate"] + other.byPassword)
    try first.sync()

    try makeSecondVault(in: scratch["second"])
    try Subprocess.run(["rm", "-r", b.home, b.folder, leaver.folder]).checked()
    try Subprocess.run(
        ["tar", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-cJf", path, "-C", scratch.path, "."]
    ).checked()
    withExtendedLifetime((tpm, key, keyring, kernelKeyring, proxy)) {}
}
