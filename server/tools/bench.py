"""Measures a relay over loopback. Its data goes under TMPDIR, which should be on the disk to be measured."""

import os
import resource
import selectors
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from seaweed import Seaweed
from servers import Postgres, Relay, SQLite
from transfer import TOTAL, measure_transfer
from wire import Account, reply

STORES = {"sqlite": SQLite, "postgres": Postgres}
WRITERS, APPENDS, ROUNDS = 64, 100, 3
WAITING_ACCOUNTS, DEVICES = 2500, 4


class Meter:
    """The CPU time that the relay, and a database outside it, take from now on."""

    def __init__(self, relay: Relay, store: SQLite | Postgres) -> None:
        self.servers = {"the relay": relay} | ({"PostgreSQL": store} if isinstance(store, Postgres) else {})
        self.start = {name: server.seconds_of_cpu() for name, server in self.servers.items()}

    def each_of(self, count: int) -> str:
        return ", ".join(
            f"{(server.seconds_of_cpu() - self.start[name]) / count * 1e3:.2f} ms of CPU in {name}"
            for name, server in self.servers.items()
        )


def bare_rate(path: Path) -> float:
    """Single rows of an entry's size, each in a commit as durable as the relay's."""
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (body BLOB)")
    row, count, start = os.urandom(1240), 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 2:
        database.execute("INSERT INTO rows VALUES (?)", (row,))
        count += 1
    database.close()
    return count / elapsed


def append_rate(relay: Relay, accounts: list[Account]) -> float:
    """Each account keeps one append under way. Signing is done first."""
    queues = {relay.connect(): iter([account.append() for _ in range(APPENDS)]) for account in accounts}
    selector, start = selectors.DefaultSelector(), time.perf_counter()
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
    return len(accounts) * APPENDS / (time.perf_counter() - start)


def measure_appends(relay: Relay, store: SQLite | Postgres, folder: Path) -> None:
    with relay.connect() as connection:
        writers = [Account(connection, WAITING_ACCOUNTS + index, 1) for index in range(WRITERS)]
    size = store.size()
    for index in range(ROUNDS):
        bare, meter = bare_rate(folder / f"bare{index}.db"), Meter(relay, store)
        rate = append_rate(relay, writers)
        cost = meter.each_of(WRITERS * APPENDS)
        print(f"appends: {rate:.0f}/s at {cost}; bare SQLite: {bare:.0f}/s; ratio {rate / bare:.2f}")
    print(f"database: {(store.size() - size) / (ROUNDS * WRITERS * APPENDS):.0f} bytes for each entry of 1 KiB")


def measure_waiting(relay: Relay, store: SQLite | Postgres) -> None:
    size = store.size()
    with relay.connect() as connection:
        accounts = [Account(connection, index, DEVICES) for index in range(WAITING_ACCOUNTS)]
    print(f"database: {(store.size() - size) / len(accounts):.0f} bytes for each new account of {DEVICES} devices")

    devices = [(relay.connect(), account, token) for account in accounts for token in account.tokens]
    meter = Meter(relay, store)
    for connection, account, token in devices:
        connection.sendall(account.poll(token, seconds=1))
    for connection, _, _ in devices:
        reply(connection)
    print(f"quiet long poll: {meter.each_of(len(devices))}")

    # The second poll shows what a connection costs once it has been used, as a watching device's has.
    for connection, account, token in devices:
        connection.sendall(account.poll(token, seconds=55))
    for _ in range(300):
        if relay.long_polls() == len(devices):
            break
        time.sleep(0.1)
    print(f"{relay.long_polls()} waiting devices: {relay.megabytes():.1f} MB")
    for connection, _, _ in devices:
        connection.close()


def measure_s3(program: str, folder: Path) -> None:
    with Postgres(folder) as store, Seaweed(folder) as bucket, Relay(program, folder, store, bucket) as relay:
        relay.monitor("/healthz")
        size = store.size()
        for index in range(ROUNDS):
            direct = bucket.direct_seconds(f"direct{index}")
            ratio = measure_transfer(relay, index) / direct
            print(f"the same bytes put directly: {direct:.2f} s; ratio {ratio:.2f}")
        print(f"database: {(store.size() - size) / (ROUNDS * TOTAL):.3%} of the blobs' bytes")


def main() -> None:
    if len(sys.argv) < 3 or not set(sys.argv[2:]) <= {*STORES, "s3"}:
        sys.exit("usage: bench.py NOTEWRAP-RELAY sqlite|postgres|s3...")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < WAITING_ACCOUNTS * DEVICES * 8 // 7 + 500:
        sys.exit("error: the benchmark needs 12,000 descriptors. Raise `ulimit -Hn`.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for name in sys.argv[2:]:
        print(f"On {name}")
        if name == "s3":
            with tempfile.TemporaryDirectory() as path:
                measure_s3(sys.argv[1], Path(path))
            continue
        with tempfile.TemporaryDirectory() as path, STORES[name](Path(path)) as store:
            with Relay(sys.argv[1], Path(path), store) as relay:
                relay.monitor("/healthz")
                time.sleep(2)
                print(f"idle: {relay.megabytes():.1f} MB")
                measure_waiting(relay, store)
                measure_appends(relay, store, Path(path))
                measure_transfer(relay, WAITING_ACCOUNTS + WRITERS)


if __name__ == "__main__":
    main()
