#!/usr/bin/env python3
"""Installs Notewrap from the .deb, from the tarball and by `make install`. With each, it then runs the README's
commands as written, where neither the checkout, nor Swift, nor any network but loopback can be reached.

Usage: check_install.py [--compile] STAGE DIST
`make install` runs in a clone of the last commit. The clone is handed STAGE, unless --compile has it build its own.
"""
import contextlib
import fcntl
import json
import os
import pathlib
import re
import shutil
import socket
import struct
import sys
import tempfile

sys.dont_write_bytecode = True
from outside import BUILD_PATIENCE, PASSWORD, ROOT, Terminal, check, code_blocks, eventually, run  # noqa: E402

PROGRAMS = ["notewrap", "notewrap-relay"]
PASSPHRASE = "velvet canyon drifts upward"
# Given to the private loopback interface, so that the devices take the relay for another machine.
SERVER = "192.0.2.1"
SERVER_NAME = "notes-server"
# .ci/run runs these itself, and the last through server/test-image.sh.
LEFT_TO_CI = ("make run", "make test", "docker run")


def readme_commands():
    """Gives the command that installs, and those that lead to two syncing devices."""
    lines = [line for _, block in code_blocks(ROOT / "README.md", "sh") for line in block.splitlines()]
    lines = [line for line in lines if not line.startswith(LEFT_TO_CI)]
    commands = [command for line in lines if (command := line.split("#")[0].strip())]
    check(len(commands) == 5, f"this script does not know how to run the README's commands: {commands}")
    return commands[0], commands[1:]


def files_under(directory):
    return [path for path in directory.rglob("*") if not path.is_dir()]


def check_contents(prefix, shown_as):
    for name in PROGRAMS:
        check(f"{name} - " in run("man", "-M", prefix / "share/man", name), f"{name} has no manual page")
        for shell, pattern in [("bash", f"bash-completion/*/{name}"), ("zsh", f"zsh/*/_{name}"),
                               ("fish", f"fish/*/{name}.fish")]:
            found = [path.read_text() for path in (prefix / "share").glob(pattern)]
            check(found == [run(prefix / "bin" / name, "completions", shell)], f"{name} has no completions for {shell}")
    units = [path.read_text() for path in prefix.glob("*/systemd/user/notewrap.service")]
    start = f'ExecStart="{shown_as}/bin/notewrap" sync --all --watch'
    check(len(units) == 1 and start in units[0], f"wrong unit: {units}")
    check((prefix / "share/doc/notewrap/LICENSE").exists(), "the licence is missing")
    for name in ["Caddyfile", "site/index.html", "site/worker.js", "site/merge.wasm", "site/passkey/page.js"]:
        check((prefix / "share/notewrap-web" / name).exists(), f"the web client lacks {name}")


def check_depends(package, prefix):
    depends = {item.split()[0] for item in run("dpkg-deb", "--field", package, "Depends").split(",")}
    for name in PROGRAMS:
        # This finds the libraries that are loaded late, as well as those that are linked.
        for library in map(bytes.decode, re.findall(rb"lib[\w+-]+\.so\.\d+", (prefix / "bin" / name).read_bytes())):
            owners = {line.split(":")[0] for line in run("dpkg", "--search", f"*/{library}").splitlines()}
            check(owners & depends, f"{name} needs {library}, from one of {owners}, which Depends lacks")


def check_in_isolation(prefix, scratch, hidden):
    """Runs `sync_two_devices` in new namespaces."""
    run("unshare", "--map-root-user", "--mount", "--net", "--uts", sys.executable, __file__, "--inside", prefix,
        tempfile.mkdtemp(dir=scratch), *hidden, timeout=BUILD_PATIENCE)


def sync_two_devices(prefix, scratch, hidden):
    serve, init, join, watch = readme_commands()[1]
    os.chdir(scratch)
    for directory in hidden:
        if os.path.exists(directory):
            run("mount", "-t", "tmpfs", "none", directory)
    # The check must leave this machine's own TPM and keyring alone.
    if os.path.exists("/dev/tpmrm0"):
        run("mount", "--bind", "/dev/null", "/dev/tpmrm0")
    with socket.socket() as any_socket:
        set_flags, set_address, up = 0x8914, 0x8916, 1
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))
        fcntl.ioctl(any_socket, set_address,
                    struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(SERVER)))
    # The link leads to the server's host name.
    socket.sethostname(SERVER_NAME)
    (scratch / "hosts").write_text(f"127.0.0.1 localhost\n{SERVER} {SERVER_NAME}\n")
    run("mount", "--bind", scratch / "hosts", "/etc/hosts")

    with contextlib.ExitStack() as stack:
        def start(machine, command):
            home = scratch / machine
            home.mkdir(exist_ok=True)
            environment = {"HOME": str(home), "PATH": f"{prefix}/bin:/usr/bin:/bin", "TERM": "dumb",
                           "DBUS_SESSION_BUS_ADDRESS": f"unix:path={scratch}/no-bus"}
            return stack.enter_context(Terminal("sh", "-c", "exec " + command, env=environment, cwd=home))

        relay = start("server", serve)
        link = relay.expect(r"(notewrap:invite:\w+)\W")[1]
        relay.expect("listening on https://")
        notes = [scratch / machine / "Notes" for machine in ("laptop", "desktop")]
        notes[0].mkdir(parents=True)
        (notes[0] / "first.md").write_text("first\n")

        for machine, command in [("laptop", init), ("desktop", join)]:
            terminal = start(machine, command)
            terminal.answer(r"address.*: ", link)
            terminal.expect(f"leads to https://{SERVER_NAME}:8484")
            terminal.answer(r"account.*: ", "ada")
            terminal.answer(r"\[~/Notes\]: ", "")
            terminal.answer(r"this device \[.*\]: ", machine)
            terminal.answer(r"\[1\]: ", "")
            terminal.answer(r"\[passphrase\]: ", "")
            terminal.answer(r"(New password|Password or).* ada: ", PASSWORD)
            if command == init:
                terminal.answer("again: ", PASSWORD)
            for question in ["key store: ", "again: "]:
                terminal.answer(question, PASSPHRASE)
            if command == init:
                code = terminal.expect(r"Recovery code: (\S+)\s")[1]
                terminal.answer("from it: ", code)
            terminal.finish()
        check((notes[1] / "first.md").read_text() == "first\n", "the second device did not get the note")

        watchers = [start(machine, watch) for machine in ("laptop", "desktop")]
        for terminal in watchers:
            terminal.answer("key store: ", PASSPHRASE)
            terminal.expect("Watching")
        for here, there in [notes, notes[::-1]]:
            name = here.parent.name + ".md"
            (here / name).write_text(name)
            eventually(f"{name} arrives", lambda: (there / name).exists() and (there / name).read_text() == name)
        for terminal in watchers + [relay]:
            terminal.type("\x03")
            terminal.finish()


def swift_directories():
    paths = json.loads(run("swiftc", "-print-target-info"))["paths"]
    return [os.path.realpath(paths["runtimeResourcePath"])]


def from_deb(dist, scratch, hidden):
    (package,) = dist.glob("*.deb")
    root, database = scratch / "root", scratch / "dpkg"
    for directory in [root, database / "updates", database / "info"]:
        directory.mkdir(parents=True)
    # With this machine's list of packages, dpkg really checks Depends.
    installed = pathlib.Path("/var/lib/dpkg/status").read_text().split("\n\n")
    (database / "status").write_text("\n\n".join(p for p in installed if not p.startswith("Package: notewrap\n")))
    for name in ["info/format", "arch"]:
        if os.path.exists(f"/var/lib/dpkg/{name}"):
            shutil.copy(f"/var/lib/dpkg/{name}", database / name)
    dpkg = ["dpkg", f"--instdir={root}", f"--admindir={database}", f"--log={scratch}/dpkg.log", "--force-not-root",
            "--force-bad-path"]
    run(*dpkg, "--install", package)
    check_depends(package, root / "usr")
    check_contents(root / "usr", "/usr")
    check_in_isolation(root / "usr", scratch, hidden)
    run(*dpkg, "--purge", "notewrap")
    check(not files_under(root), "dpkg left files behind")


def from_tarball(dist, scratch, hidden):
    (tarball,) = dist.glob("*.tar.gz")
    run("tar", "-xzf", tarball, "-C", scratch)
    tree, prefix = scratch / tarball.name.removesuffix(".tar.gz"), scratch / "a prefix"
    run(tree / "install", prefix)
    check_contents(prefix, prefix)
    check_in_isolation(prefix, scratch, hidden + [tree])
    run(tree / "install", "--remove", prefix)
    check(not files_under(prefix), "install --remove left files behind")
    (scratch / "libcurl.so.4").write_text("not a library")
    lacking = {**os.environ, "LD_LIBRARY_PATH": str(scratch)}
    refusal = run("sh", "-c", '! "$0" "$1" 2>&1', tree / "install", prefix, env=lacking)
    check("lacks libcurl.so.4." in refusal, f"install does not name a missing library: {refusal}")


def from_clone(stage, scratch, hidden):
    clone, home, staged = scratch / "clone", scratch / "home", scratch / "staged"
    run("git", "clone", ROOT.as_uri(), clone)
    if stage:
        shutil.copytree(stage, clone / ".build/stage", copy_function=shutil.copy)
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    run("sh", "-c", readme_commands()[0], cwd=clone, env=environment, timeout=BUILD_PATIENCE)
    check_contents(home / ".local", home / ".local")
    check_in_isolation(home / ".local", scratch, hidden + [clone])
    run("make", "install", f"DESTDIR={staged}", cwd=clone, env=environment)
    check_contents(staged / "usr/local", "/usr/local")
    for setting, place in [("PREFIX=~/.local", home / ".local"), (f"DESTDIR={staged}", staged)]:
        run("make", "uninstall", setting, cwd=clone, env=environment)
        check(not files_under(place), f"make uninstall {setting} left files behind")


def main(arguments):
    if arguments[:1] == ["--inside"]:
        return sync_two_devices(pathlib.Path(arguments[1]), pathlib.Path(arguments[2]), arguments[3:])
    paths = [pathlib.Path(word).resolve() for word in arguments if word != "--compile"]
    check(len(paths) == 2, __doc__)
    stage, dist = paths
    hidden = [ROOT, *swift_directories()]
    for way, install, source in [("the .deb", from_deb, dist), ("the tarball", from_tarball, dist),
                                 ("make install", from_clone, None if "--compile" in arguments else stage)]:
        with tempfile.TemporaryDirectory() as scratch:
            install(source, pathlib.Path(scratch).resolve(), hidden)
        print(f"Installed by {way}, the README's commands sync two devices.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
