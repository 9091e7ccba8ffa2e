"""What the benchmarks share: the notes, servers on loopback, and timing."""

import contextlib
import ctypes
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

RELAY = "notewrap-relay serve --data store --open-signup --listen 127.0.0.1:{port}"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def shell(command: str, work: Path) -> None:
    result = subprocess.run(["sh", "-ec", command], cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if result.returncode != 0:
        sys.exit(f"error: this failed: {command}\n{result.stderr.decode(errors='replace')}")


def measure(command: str, work: Path) -> Cost:
    """Earlier steps' writes are flushed first, so that no step pays for another's."""
    (work / "step").write_text(command)
    os.sync()
    start = time.perf_counter()
    shell("exec /usr/bin/time -f%M -o peak sh -e step", work)
    return Cost(time.perf_counter() - start, int((work / "peak").read_text()) * 1024 / 1e6)


def cpu_seconds(pid: int) -> float:
    """To the nanosecond, and with the threads that have ended."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        sys.exit("error: a program ended while it was being measured.")
    return time.clock_gettime(clock.value)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command: str, work: Path) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen("exec " + command, shell=True, cwd=work, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def serving(command: str, work: Path, port: int = 0) -> Iterator[int]:
    """Runs a server until the block ends, and gives its port."""
    port = port or free_port()
    with running(command.format(port=port), work):
        for _ in range(1500):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        else:
            sys.exit(f"error: this did not start: {command}")
        yield port


def enrol(verb: str, device: str, port: int, work: Path, has_folder: bool = True) -> str:
    """The command that runs `init` or `join` for a device."""
    (work / "password").write_text("marble otter quietly juggles")
    return (f"notewrap --home {device}-home {verb} --relay http://127.0.0.1:{port} --account bench --key-store file "
            f"--password-file password" + (f" --folder {device}" if has_folder else ""))


def size_of(folder: Path) -> float:
    """In megabytes."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def prepare(programs: Path, notes: Path | None, scratch: Path) -> Path:
    """Puts the programs on the PATH, and gives the folder of notes."""
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
    os.environ["PATH"] = f"{programs.resolve()}:{os.environ['PATH']}"
    if notes:
        return notes.resolve()
    if "NOTEWRAP_TEST_DATA" not in os.environ:
        sys.exit("error: name a folder of notes, or set NOTEWRAP_TEST_DATA to the folder that has tldr-notes.tar.xz.")
    archive = Path(os.environ["NOTEWRAP_TEST_DATA"], "tldr-notes.tar.xz")
    subprocess.run(["tar", "-xf", archive, "-C", scratch], check=True)
    return scratch / "tldr"
