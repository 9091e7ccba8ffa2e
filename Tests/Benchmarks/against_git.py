"""Times the release programs beside unencrypted git, both over loopback, and prints medians.

Usage: against_git.py PROGRAM-DIRECTORY [NOTES]
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ROUNDS = int(os.environ.get("ROUNDS", "3"))
GIT = "git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 -c init.defaultBranch=main"
Figures = dict[tuple[str, str], list[float]]


def shell(command: str, work: Path) -> None:
    subprocess.run(command, shell=True, check=True, cwd=work, stdout=subprocess.DEVNULL)


def measure(figures: Figures, row: str, tool: str, command: str, work: Path) -> None:
    """Earlier steps' writes are flushed first, so that no tool pays for another's."""
    os.sync()
    start = time.perf_counter()
    subprocess.run(["/usr/bin/time", "-f%M", "-o", "peak", "sh", "-ec", command], check=True, cwd=work,
                   stdout=subprocess.DEVNULL)
    figures[row + " (s)", tool].append(time.perf_counter() - start)
    if row in ("first upload", "new device"):
        figures[row + ", peak memory (MB)", tool].append(int((work / "peak").read_text()) * 1024 / 1e6)


def serve(command: str, work: Path) -> tuple[subprocess.Popen[bytes], int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen("exec " + command.format(port=port), shell=True, cwd=work, stderr=subprocess.DEVNULL)
    for _ in range(500):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return server, port
        time.sleep(0.02)
    server.kill()
    sys.exit(f"error: this did not start: {command}")


def commands(tool: str, port: int) -> dict[str, str]:
    if tool == "git":
        url = f"git://127.0.0.1:{port}/store"
        return {
            "first upload": f"cd a; {GIT} init -q; {GIT} add -A; {GIT} commit -qm all; {GIT} push -q {url} main",
            "new device": f"{GIT} clone -q {url} b",
            "nothing to do": f"cd b; {GIT} status -s; {GIT} fetch -q",
            "one edit": f"cd a; {GIT} commit -qam edit; {GIT} push -q {url} main; cd ../b; {GIT} pull -q",
        }
    vault = f"--relay http://127.0.0.1:{port} --account bench --key-store file --password-file password"
    return {
        "first upload": f"notewrap --home a-home init {vault} --folder a",
        "new device": f"notewrap --home b-home join {vault} --folder b",
        "nothing to do": "notewrap --home b-home sync",
        "one edit": "notewrap --home a-home sync; notewrap --home b-home sync",
    }


def run_round(figures: Figures, tool: str, notes: Path, work: Path) -> None:
    shutil.copytree(notes, work / "a", symlinks=True)
    (work / "a" / "bench.md").write_text("start\n")
    (work / "password").write_text("marble otter quietly juggles")
    if tool == "git":
        shell(f"{GIT} init -q --bare store", work)
        server, port = serve("$(git --exec-path)/git-daemon --listen=127.0.0.1 --port={port} --base-path=. "
                             "--export-all --enable=receive-pack", work)
    else:
        server, port = serve("notewrap-relay serve --data store --open-signup --listen 127.0.0.1:{port}", work)
    try:
        for row, command in commands(tool, port).items():
            for _ in range(1 if row in ("first upload", "new device") else 5):
                if row == "one edit":
                    shell("echo more >> a/bench.md", work)
                measure(figures, row, tool, command, work)
        shell("diff -r --no-dereference -x .git -x .notewrap a b", work)
    finally:
        server.terminate()
        server.wait()
    stored = sum(path.stat().st_size for path in (work / "store").rglob("*") if path.is_file())
    figures["stored on the server (MB)", tool].append(stored / 1e6)


def main() -> None:
    if len(sys.argv) not in (2, 3) or (len(sys.argv) == 2 and "NOTEWRAP_TEST_DATA" not in os.environ):
        sys.exit(f"{__doc__}Without NOTES, NOTEWRAP_TEST_DATA must name the folder that has tldr-notes.tar.xz.")
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve()}:{os.environ['PATH']}"
    figures: Figures = defaultdict(list)
    # Nothing is deleted until the end: ext4 is slow to create files just after many were removed.
    with tempfile.TemporaryDirectory() as scratch:
        notes = Path(sys.argv[2]).resolve() if len(sys.argv) == 3 else Path(scratch, "tldr")
        if len(sys.argv) == 2:
            archive = Path(os.environ["NOTEWRAP_TEST_DATA"], "tldr-notes.tar.xz")
            subprocess.run(["tar", "-xf", archive, "-C", scratch], check=True)
        for number in range(ROUNDS):
            for tool in ("notewrap", "git"):
                run_round(figures, tool, notes, Path(scratch, f"{tool}-{number}"))
    print("| Work | Notewrap | git | Ratio |\n|---|--:|--:|--:|")
    for row in dict.fromkeys(row for row, _ in figures):
        ours, theirs = (statistics.median(figures[row, tool]) for tool in ("notewrap", "git"))
        print(f"| {row} | {ours:.3g} | {theirs:.3g} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
