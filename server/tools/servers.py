"""A relay and a PostgreSQL cluster of a tool's own, which live as long as their `with` block."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from pathlib import Path
from typing import Any

from wire import reply


def seconds_of_cpu(pid: int) -> float:
    """With that of the children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def await_match(pattern: str, log: Path) -> re.Match:
    for _ in range(600):
        if match := re.search(pattern, log.read_text()):
            return match
        time.sleep(0.05)
    raise RuntimeError("a server did not start in 30 s: " + log.read_text())


class SQLite:
    def __init__(self, folder: Path) -> None:
        self.options, self.file = ["--data", folder / "data"], folder / "data/relay.db"

    def __enter__(self) -> "SQLite":
        return self

    def __exit__(self, *_: object) -> None:
        """The folder's owner removes the file."""

    def size(self) -> int:
        database = sqlite3.connect(self.file)
        (size,) = database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        database.close()
        return size


class Postgres:
    """Debian's server with its default settings, on a socket in the folder."""

    def __init__(self, folder: Path) -> None:
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not found:
            raise RuntimeError("PostgreSQL is not in /usr/lib/postgresql. Install Debian's postgresql.")
        self.programs, self.launcher, home = found[-1].parent, [], folder / "postgres"
        home.mkdir()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.launcher = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
            folder.chmod(0o711)
            shutil.chown(home, "postgres")
        self.url = f"postgres://relay@/postgres?port=5432&host={home}"
        self.options, self.log = ["--database", self.url], folder / "postgres.log"
        self.run("initdb", "-D", home / "db", "-U", "relay", "-A", "trust", "--no-locale")
        server = [self.programs / "postgres", "-D", home / "db", "-k", home, "-p", "5432", "-h", ""]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.launcher + server, stderr=log, cwd="/")

    def __enter__(self) -> "Postgres":
        await_match("ready to accept connections", self.log)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def run(self, program: str, *arguments: object) -> str:
        return subprocess.check_output([*self.launcher, self.programs / program, *arguments], text=True, cwd="/")

    def size(self) -> int:
        return int(self.run("psql", "-XAtc", "SELECT pg_database_size('postgres')", self.url))

    def seconds_of_cpu(self) -> float:
        pid = self.process.pid
        children = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(pid)]).split()
        return sum(seconds_of_cpu(int(each)) for each in [pid, *children])


class Relay:
    def __init__(self, program: str, folder: Path, store: SQLite | Postgres, bucket: Any = None) -> None:
        self.log = folder / "log"
        options = "--open-signup --trusted-proxies 127.0.0.1 --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "serve", *store.options, *(bucket.options if bucket else []), *options.split()], stderr=log,
                env=bucket.environment if bucket else None)

    def __enter__(self) -> "Relay":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def connect(self, announcement: str = "listening on") -> socket.socket:
        port = await_match(announcement + r" http://127.0.0.1:(\d+)\D", self.log)[1]
        return socket.create_connection(("127.0.0.1", int(port)), timeout=60)

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6

    def seconds_of_cpu(self) -> float:
        return seconds_of_cpu(self.process.pid)

    def monitor(self, path: str) -> bytes:
        with self.connect("metrics at") as connection:
            connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            return reply(connection)

    def long_polls(self) -> int:
        return int(self.monitor("/metrics").split(b"\nnotewrap_relay_long_polls ")[1].split()[0])
