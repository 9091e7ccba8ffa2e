"""Measures how long local work takes beside a sync that is stalled, slow or large."""

import argparse
import contextlib
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import RELAY, enrol, prepare, running, serving, shell
from tap import Tap

COMMANDS = {"ls": "ls", "cat": "cat first.md", "put": "put typed.md < /proc/uptime", "status": "status"}


def drive(title: str, device: str, seconds: int, work: Path) -> None:
    print(title, flush=True)
    shell("sync", work)
    subprocess.run(["latency-driver", f"{device}-home", str(seconds)], cwd=work, check=True)


@contextlib.contextmanager
def stalled(tap: Tap) -> Iterator[None]:
    tap.is_open.clear()
    try:
        yield
    finally:
        tap.is_open.set()


def command_times(work: Path) -> dict[str, float]:
    def once(words: str) -> float:
        start = time.perf_counter()
        shell(f"notewrap --home a-home {words} || test {words.split()[0]} = status", work)
        return (time.perf_counter() - start) * 1000

    return {name: statistics.median(once(words) for _ in range(15)) for name, words in COMMANDS.items()}


def run(notes: Path, work: Path, port: int) -> None:
    tap = Tap(port)
    shell(f"mkdir a; echo text > a/first.md; {enrol('init', 'a', tap.port, work)}", work)
    shell(f"{enrol('join', 'b', port, work)}; {enrol('join', 'c', port, work, has_folder=False)}", work)
    shutil.copytree(notes, work / "a/notes")
    shell("notewrap --home a-home sync; sleep 3; notewrap --home a-home sync", work)
    drive("while all the notes are pulled", "c", 600, work)
    drive("while they are pulled, and written to a folder", "b", 600, work)
    with stalled(tap):
        drive("while the relay never answers", "a", 20, work)

    usual = command_times(work)
    with stalled(tap), running("notewrap --home a-home sync --watch", work):
        time.sleep(2)
        beside = command_times(work)
    for name in COMMANDS:
        print(f"{name} beside a stalled watcher: {beside[name]:.0f} ms, against {usual[name]:.0f} ms", flush=True)

    shell("notewrap --home a-home sync; head -c 200M /dev/urandom > a/large.bin", work)
    tap.upload_rate = 5e6
    drive("while 200 MB are read from the folder, and sent at 40 Mbit/s", "a", 600, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("notes", type=Path, nargs="?")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        notes = prepare(options.programs, options.notes, Path(scratch))
        work = Path(scratch, "work")
        work.mkdir()
        with serving(RELAY, work) as port:
            run(notes, work, port)


if __name__ == "__main__":
    main()
