"""Measures an idle watcher, slow networks, an edit of a large file, many notes and long histories."""

import argparse
import itertools
import os
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from harness import RELAY, Cost, cpu_seconds, enrol, measure, prepare, running, serving, shell
from tap import Tap


def show(what: str, cost: Cost) -> Cost:
    print(f"{what}: {cost.seconds:.3g} s, {cost.megabytes:.0f} MB", flush=True)
    return cost


def median(commands: list[str], work: Path) -> Cost:
    return sorted(measure(command, work) for command in commands)[len(commands) // 2]


def idle(notes: Path, work: Path, port: int) -> None:
    shutil.copytree(notes, work / "a")
    tap = Tap(port)
    shell(enrol("init", "a", tap.port, work), work)
    with running("notewrap --home a-home sync --watch", work) as watcher:
        time.sleep(3)
        used, tap.requests = cpu_seconds(watcher.pid), 0
        time.sleep(120)
        print(f"idle for two minutes: {cpu_seconds(watcher.pid) - used:.2f} s of CPU, {tap.requests} requests")


def network(notes: Path, work: Path, port: int) -> None:
    shutil.copytree(notes, work / "a")
    tap = Tap(port)
    shell(enrol("init", "a", tap.port, work), work)
    tap.requests = 0
    shell("echo edit > a/bench.md; notewrap --home a-home sync", work)
    print(f"one edit: {tap.requests} requests")
    for device, tap.round_trip in (("b", 0), ("c", 0.1)):
        tap.requests = 0
        cost = measure(enrol("join", device, tap.port, work), work)
        show(f"join with {tap.round_trip * 1000:.0f} ms added, in {tap.requests} requests", cost)


def insertion(_: Path, work: Path, port: int) -> None:
    tap = Tap(port)
    shell("mkdir a; head -c 2G /dev/urandom > a/large.bin", work)
    shell(f"{enrol('init', 'a', port, work)}; {enrol('join', 'b', tap.port, work)}", work)
    shell("(head -c 1G b/large.bin; printf x; tail -c 1G b/large.bin) > next; mv next b/large.bin", work)
    tap.uploaded = 0
    show("sending an inserted byte", measure("notewrap --home b-home sync", work))
    print(f"that uploaded {tap.uploaded / 1e6:.2f} MB, or {tap.uploaded * 100 / 2**31:.3f}%")
    show("receiving it", measure("notewrap --home a-home sync", work))
    shell("cmp a/large.bin b/large.bin", work)


def many(notes: Path, work: Path, _: int) -> None:
    """Each round takes both sizes, so that a machine whose speed drifts treats them alike."""
    files = [(path.relative_to(notes), path.read_bytes()) for path in notes.rglob("*") if path.is_file()]
    costs: dict[tuple[str, int], list[Cost]] = defaultdict(list)
    for turn, copies in itertools.product(range(3), (1, 10)):
        here = work / f"{turn}-{copies}"
        for number, (path, content) in itertools.product(range(copies), files):
            target = here / "a" / str(number) / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content + f"\ncopy {number}\n".encode())
        with serving(RELAY, here) as port:
            steps = {"init": [enrol("init", "a", port, here)], "join": [enrol("join", "b", port, here)],
                     "nothing to do": ["notewrap --home b-home sync"] * 3,
                     "one edit": ["echo x >> a/x; notewrap --home a-home sync; notewrap --home b-home sync"] * 3}
            for name, commands in steps.items():
                costs[name, copies].append(show(f"{len(files) * copies} notes, {name}", median(commands, here)))
    for name in steps:
        small, large = (sorted(costs[name, copies])[1] for copies in (1, 10))
        print(f"{name}: {large.seconds:.3g} s and {large.megabytes:.0f} MB, which is "
              f"{large.seconds / small.seconds:.1f}-fold in time and "
              f"{large.megabytes / small.megabytes:.1f}-fold in memory")


def sealed_megabytes(work: Path) -> float:
    with closing(sqlite3.connect(work / "store/relay.db")) as database:
        return database.execute("SELECT (SELECT total(size) FROM blobs) + total(length(body)) FROM entries"
                                ).fetchone()[0] / 1e6


def aged(notes: Path, work: Path, port: int) -> None:
    edits = int(os.environ.get("EDITS", "100000"))
    shutil.copytree(notes, work / "a")
    shell(enrol("init", "a", port, work), work)
    show(f"{edits} single edits", measure(f"vault-driver a-home {edits}", work))
    shell("notewrap --home a-home sync; mkdir fresh; cp -r a fresh/a; rm fresh/a/.notewrap", work)
    with serving(RELAY, work / "fresh") as fresh_port:
        shell(enrol("init", "a", fresh_port, work / "fresh"), work / "fresh")
        vaults = {"fresh": (work / "fresh", fresh_port), "aged": (work, port)}
        costs = defaultdict(list)
        # They take turns, so that a drift in the machine's speed falls on both.
        for device, (name, (here, relay)) in itertools.product("bcd", vaults.items()):
            costs[f"{name}, join"].append(measure(enrol("join", device, relay, here), here))
        for _, (name, (here, _)) in itertools.product(range(41), vaults.items()):
            costs[f"{name}, nothing to do"].append(measure("notewrap --home b-home sync", here))
        for what, runs in costs.items():
            show(what, statistics.median_low(runs))
        for name, (here, _) in vaults.items():
            print(f"{name}, blobs and bodies: {sealed_megabytes(here):.1f} MB")
    shell("diff -r -x .notewrap a b", work)
    show("prune", measure("notewrap --home a-home prune --keep 0 --yes --password-file password", work))
    print(f"pruned, blobs and bodies: {sealed_megabytes(work):.1f} MB")
    show("verify", measure("notewrap --home b-home verify", work))


def main() -> None:
    parts = {part.__name__: part for part in (idle, network, insertion, many, aged)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("notes", type=Path, nargs="?")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        notes = prepare(options.programs, options.notes, Path(scratch))
        for name in options.only or parts:
            work = Path(scratch, name)
            work.mkdir()
            with serving(RELAY, work) as port:
                parts[name](notes, work, port)


if __name__ == "__main__":
    main()
