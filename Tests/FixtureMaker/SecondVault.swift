import NotewrapTestSupport
import Testing

/// Stores a vault with what format 2 added: attachments, differences, private notes, a read-only device, exclusions, and
/// the texts of a branch that a repair gave up.
func makeSecondVault(in directory: String) throws {
    let world = try World()
    let a = try world.create(files: ["short.md": "short\n", "diary/day.md": "day\n", "key": "key\n"])
    try a.shell(
        """
        chmod 700 diary; chmod 600 key; seq 3000 > long.md
        { printf '\\0'; yes attachment | head -c 2000000; } > large.bin; printf '\\0old' > small.bin; notewrap sync
        printf '\\0new' > small.bin
        for n in 3001 3002 3003; do echo $n >> long.md; notewrap sync; done
        """)
    let reader = try world.join("reader", with: world.byPassword + ["--read-only"])
    let picky = try world.join("picky", with: world.byPassword + ["--exclude", "*.bin"])

    try a.sync()
    let restore = try world.relay.backUp()
    try a.shell("for n in {1..20}; do echo $n > brief.md; notewrap sync; done; rm brief.md; notewrap sync")
    try restore()
    try picky.shell("echo more >> short.md; notewrap sync")
    try a.json("repair")

    try picky.sync()
    try reader.shell("notewrap sync; echo mine >> short.md; notewrap sync")
    try a.shell("cp -a . ../synced; rm ../synced/.notewrap")
    try a.json("backup", world.scratch["device.backup"])
    try Subprocess.run([world.relay.program, "backup", world.scratch["relay.backup"], "--data", world.relay.data])
        .checked()
    world.relay.stop()
    try Subprocess.run(["cp", "-a", world.scratch.path, directory]).checked()
    try Subprocess.run(["find", directory, "-maxdepth", "1", "-name", "relay-*", "-exec", "rm", "-r", "{}", "+"])
        .checked()
}
