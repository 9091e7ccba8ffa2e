"""Measures a relay on SQLite over loopback. Its data goes under TMPDIR, which should be on the disk to be measured."""

import os
import re
import resource
import selectors
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wire import Account, reply

WRITERS, APPENDS, ROUNDS = 64, 50, 3
WAITING_ACCOUNTS, DEVICES = 2500, 4


class Relay:
    def __init__(self, program: str, folder: Path) -> None:
        self.log = folder / "log"
        options = "--open-signup --trusted-proxies 127.0.0.1 --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([program, "serve", "--data", folder / "data", *options.split()], stderr=log)

    def connect(self, announcement: str = "listening on") -> socket.socket:
        for _ in range(200):
            if match := re.search(announcement + r" http://127.0.0.1:(\d+)\D", self.log.read_text()):
                return socket.create_connection(("127.0.0.1", int(match[1])), timeout=60)
            time.sleep(0.05)
        raise RuntimeError("the relay did not start: " + self.log.read_text())

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6

    def seconds_of_cpu(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def long_polls(self) -> int:
        with self.connect("metrics at") as connection:
            connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            return int(reply(connection).split(b"\nnotewrap_relay_long_polls ")[1].split()[0])


def bare_rate(path: Path) -> float:
    """Single rows of an entry's size, each in a commit as durable as the relay's."""
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (body BLOB)")
    row, count, start = os.urandom(1240), 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 1:
        database.execute("INSERT INTO rows VALUES (?)", (row,))
        count += 1
    database.close()
    return count / elapsed


def append_rate(relay: Relay, accounts: list[Account]) -> tuple[float, float]:
    """Each account keeps one append under way; signing is done first. Gives the rate, and CPU seconds an append."""
    queues = {relay.connect(): iter([account.append() for _ in range(APPENDS)]) for account in accounts}
    selector, start, cpu = selectors.DefaultSelector(), time.perf_counter(), relay.seconds_of_cpu()
    for connection, queue in queues.items():
        selector.register(connection, selectors.EVENT_READ)
        connection.sendall(next(queue))
    while selector.get_map():
        if not (ready := selector.select(60)):
            raise RuntimeError("the relay stopped answering")
        for key, _ in ready:
            reply(key.fileobj)
            if following := next(queues[key.fileobj], None):
                key.fileobj.sendall(following)
            else:
                selector.unregister(key.fileobj).fileobj.close()
    total = len(accounts) * APPENDS
    return total / (time.perf_counter() - start), (relay.seconds_of_cpu() - cpu) / total


def measure(relay: Relay, folder: Path) -> None:
    connection = relay.connect()
    print(f"idle: {relay.megabytes():.1f} MB")
    accounts = [Account(connection, index, DEVICES) for index in range(WAITING_ACCOUNTS)]
    size = sqlite3.connect(folder / "data/relay.db").execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    print(f"database: {size.fetchone()[0] / len(accounts):.0f} bytes for each new account of {DEVICES} devices")
    size.connection.close()

    polls = [(relay.connect(), account.poll(token)) for account in accounts for token in account.tokens]
    # The second poll shows what a connection costs once it has been used, as a watching device's has.
    for quiet_seconds in (1, 55):
        cpu = relay.seconds_of_cpu()
        for waiting, poll in polls:
            waiting.sendall(poll[:-1] + bytes([quiet_seconds]))
        if quiet_seconds == 1:
            for waiting, _ in polls:
                reply(waiting)
            print(f"quiet long poll: {(relay.seconds_of_cpu() - cpu) / len(polls) * 1e6:.0f} us of CPU")
    for _ in range(300):
        if relay.long_polls() == len(polls):
            break
        time.sleep(0.1)
    print(f"{relay.long_polls()} waiting devices: {relay.megabytes():.1f} MB")
    for waiting, _ in polls:
        waiting.close()

    writers = [Account(relay.connect(), WAITING_ACCOUNTS + index, 1) for index in range(WRITERS)]
    for index in range(ROUNDS):
        bare, (rate, cpu) = bare_rate(folder / f"bare{index}.db"), append_rate(relay, writers)
        print(f"appends: {rate:.0f}/s at {cpu * 1e6:.0f} us of CPU; bare: {bare:.0f}/s; ratio {rate / bare:.2f}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: bench.py NOTEWRAP-RELAY")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < WAITING_ACCOUNTS * DEVICES * 8 // 7 + 500:
        sys.exit("error: the benchmark needs 12,000 descriptors. Raise `ulimit -Hn`.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory() as folder:
        relay = Relay(sys.argv[1], Path(folder))
        try:
            measure(relay, Path(folder))
        finally:
            relay.process.terminate()
            relay.process.wait()


if __name__ == "__main__":
    main()
