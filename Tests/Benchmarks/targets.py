"""Measures large files, small disks and live typing against their targets, beside restic, git and cp."""

import argparse
import contextlib
import itertools
import os
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import peers
from harness import RELAY, cpu_seconds, enrol, measure, prepare, running, serving, shell
from tap import Tap

RESTIC = "restic -q -r {0}/repository -p {0}/password --cache-dir {0}/restic-cache"
SMALL_VAULT = 492


class Setting(NamedTuple):
    notes: Path
    work: Path
    rounds: int
    rows: list[str]


class Row(NamedTuple):
    name: str
    work: str
    figure: float
    target: float
    unit: str
    detail: str


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def bytes_in(*folders: Path) -> int:
    return sum(path.stat().st_size for folder in folders for path in files_in(folder))


def copy_some(notes: Path, count: int, target: Path) -> None:
    """Takes them evenly from all the notes."""
    files = files_in(notes)
    for path in files[::max(len(files) // count, 1)][:count]:
        copy = target / path.relative_to(notes)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)


def timing(name: str, work: str, target: float, peer: str, runs: dict[str, list[float]]) -> Row:
    medians = {tool: statistics.median(seconds) for tool, seconds in runs.items()}
    detail = ", ".join(f"{tool} {seconds:.3g} s" for tool, seconds in medians.items())
    return Row(name, work, medians["Notewrap"] / medians[peer], target, f" times {peer}", detail)


def join(setting: Setting) -> Iterator[Row]:
    runs = defaultdict(list)
    with contextlib.ExitStack() as stack:
        commands = {}
        for tool in ("Notewrap", "git", "cp -r"):
            here = setting.work / tool.split()[0]
            shutil.copytree(setting.notes, here / "a", symlinks=True)
            upload, download, *_ = stack.enter_context(peers.TOOLS[tool](here))
            shell(upload, here)
            commands[tool] = (download, here)
        for number, (tool, (download, here)) in itertools.product(range(2 * setting.rounds - 1), commands.items()):
            runs[tool].append(measure(download, here).seconds)
            # Not deleted: ext4 is slow to create files just after many were removed.
            shell(f"mkdir {number}; mv b* {number}", here)
    shell("diff -rq --no-dereference -x .notewrap a 0/b >&2", setting.work / "Notewrap")
    yield timing("join", f"`join` with {len(files_in(setting.notes)):,} notes", 1.0, "git", runs)


def save(text: str, work: Path) -> float:
    """Gives the seconds until the other folder has it."""
    start = time.perf_counter()
    (work / "a/bench.md").write_text(text)
    while (work / "b/bench.md").read_text() != text:
        if time.perf_counter() > start + 30:
            sys.exit("error: a save did not arrive.")
        time.sleep(0.001)
    return time.perf_counter() - start


def watch(setting: Setting) -> Iterator[Row]:
    large, small = setting.work / "large", setting.work / "small"
    shutil.copytree(setting.notes, large / "a", symlinks=True)
    copy_some(setting.notes, SMALL_VAULT, small / "a")
    counts = {here: len(files_in(here / "a")) for here in (large, small)}
    saves, delays = 20 * setting.rounds, defaultdict(list)
    with contextlib.ExitStack() as stack:
        watchers = {}
        for here in counts:
            port = stack.enter_context(serving(RELAY, here))
            shell(f"echo > a/bench.md; {enrol('init', 'a', port, here)}; {enrol('join', 'b', port, here)}", here)
            for device in "ab":
                command = f"notewrap --home {device}-home sync --watch"
                watchers[here, device] = stack.enter_context(running(command, here)).pid
        os.sync()
        for number, here in itertools.product(range(3), counts):
            save(f"warming up {number}", here)
            time.sleep(0.7)
        before = {key: cpu_seconds(pid) for key, pid in watchers.items()}
        # The vaults take turns, so that a drift in the machine's speed falls on both.
        for number, here in itertools.product(range(saves), counts):
            delays[here].append(save(f"edit {number}", here) * 1000)
            time.sleep(0.25 + number % 5 / 50)
        used = {key: (cpu_seconds(pid) - before[key]) * 1000 / saves for key, pid in watchers.items()}
    for device, side in (("a", "sending"), ("b", "receiving")):
        yield Row("cpu", f"The {side} watcher's CPU for a save among {counts[large]:,} notes, against {counts[small]}",
                  used[large, device] / used[small, device], 1.5, " times",
                  f"{used[large, device]:.1f} ms against {used[small, device]:.1f} ms")
    yield Row("latency", "That save reaches the other folder", statistics.median(delays[large]), 60, " ms",
              f"{sorted(delays[large])[saves * 95 // 100 - 1]:.0f} ms at the 95th percentile; "
              f"{statistics.median(delays[small]):.0f} ms in the small vault")


def relay_bytes(work: Path) -> int:
    """All of its data directory, with the database's log folded in."""
    with contextlib.closing(sqlite3.connect(work / "store/relay.db")) as database:
        if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] != 0:
            sys.exit("error: the relay's database is busy.")
    return bytes_in(work / "store")


def line(setting: Setting) -> Iterator[Row]:
    text = b"".join(path.read_bytes() for path in files_in(setting.notes) if path.suffix == ".md").decode()
    lines = [line + "\n" for line in text.splitlines()]
    start = sum(1 for size in itertools.accumulate(len(line.encode()) for line in lines) if size <= 400_000)
    more = [line for line in lines[start:] if line.strip()]
    saves = 100 * setting.rounds
    if len(more) < saves:
        sys.exit("error: this needs over 400 KB of Markdown.")

    def mean_growth(tool: str, first: str, each: str, count: int) -> float:
        here = setting.work / tool
        (here / "a/long.md").write_text("".join(lines[:start]))
        shell(first, here)

        def stored() -> int:
            return relay_bytes(here) if tool == "Notewrap" else bytes_in(here / "store", here / "repository")

        before = stored()
        for added in more[:count]:
            with (here / "a/long.md").open("a") as note:
                note.write(added)
            shell(each, here)
        return (stored() - before) / count / 1000

    for tool in ("Notewrap", "git", "restic"):
        (setting.work / tool / "a").mkdir(parents=True)
    with peers.notewrap(setting.work / "Notewrap") as (upload, download, _, _):
        own = mean_growth("Notewrap", upload, "notewrap --home a-home sync", saves)
        shell(f"{download}; cmp a/long.md b/long.md", setting.work / "Notewrap")
    shell(f"{peers.GIT} init -q --bare store; {peers.GIT} init -q a", setting.work / "git")
    push = f"cd a; {peers.GIT} add -A; {peers.GIT} commit -qm edit; {peers.GIT} push -q ../store main"
    git = mean_growth("git", push, push, 20)
    run = RESTIC.format(".")
    restic = mean_growth("restic", f"echo marble > password; {run} init; {run} backup a", f"{run} backup a", 5)
    yield Row("line", f"The relay stores, for one more line in a 400 KB note, as a mean of {saves}", own, 5, " KB",
              f"git before a repack {git:.3g} KB, restic {restic:.3g} KB")


def exclude(setting: Setting) -> Iterator[Row]:
    work = setting.work
    copy_some(setting.notes, 2000, work / "a")
    (work / "a/attachments").mkdir()
    # Some are small enough to share a blob with notes, if nothing kept them apart.
    for number, size in enumerate([20_000, 300_000, 1_000_000, 4_000_000] * 40):
        (work / f"a/attachments/{number}.jpg").write_bytes(os.urandom(size))
    downloaded, kept = {}, {}
    with serving(RELAY, work) as port:
        shell(enrol("init", "a", port, work), work)
        tap = Tap(port)
        for device, option in (("c", " --exclude attachments/"), ("b", "")):
            tap.downloaded = 0
            shell(enrol("join", device, tap.port, work) + option, work)
            downloaded[device], kept[device] = tap.downloaded, bytes_in(work / device, work / f"{device}-home")
    shell("diff -rq -x .notewrap a b >&2; diff -rq -x .notewrap -x attachments a c >&2", work)
    whole = bytes_in(work / "a")
    for verb, sizes in (("downloads", downloaded), ("keeps", kept)):
        yield Row("exclude", f"A device that excludes the attachments {verb}", sizes["c"] * 100 / whole, 5,
                  "% of the vault", f"{sizes['c'] / 1e6:.3g} MB, against {sizes['b'] / 1e6:.3g} MB without `--exclude`")


def attachment(setting: Setting) -> Iterator[Row]:
    shell("head -c 1G /dev/urandom > large.bin", setting.work)
    sending, receiving, states = defaultdict(list), defaultdict(list), defaultdict(list)
    for _ in range(setting.rounds):
        here = setting.work / "round"
        run = RESTIC.format(here)
        shell("mkdir -p round/a; ln large.bin round/a", setting.work)
        with serving(RELAY, here) as port:
            steps = {"Notewrap": (enrol("init", "a", port, here), enrol("join", "b", port, here)),
                     "restic": (f"cd a; {run} backup .", f"{run} restore latest --target restored"),
                     "cp": ("cp -r --reflink=never a copy", "cp -r --reflink=never copy second-copy")}
            shell(f"{run} init", here)
            for tool, (send, _) in steps.items():
                sending[tool].append(measure(f"{send}; sync -f .", here).seconds)
            if setting.rows != ["send"]:
                for tool, (_, receive) in steps.items():
                    receiving[tool].append(measure(f"{receive}; sync -f .", here).seconds)
                shell("cmp a/large.bin b/large.bin; cmp a/large.bin restored/large.bin", here)
        for folder in ("a-home", "b-home", "restic-cache"):
            states[folder].append(bytes_in(here / folder))
        shutil.rmtree(here)
    (setting.work / "large.bin").unlink()
    yield timing("send", "Send a 1 GiB attachment, flushed", 0.7, "restic", sending)
    if receiving:
        yield timing("receive", "Receive it, flushed", 1.0, "restic", receiving)
        sender, receiver, cache = (max(sizes) for sizes in states.values())
        yield Row("state", "A device's state beside that mirrored file", max(sender, receiver) * 100 / 2**30, 5,
                  "% of it", f"The sender {sender / 1e6:.3g} MB, the receiver {receiver / 1e6:.3g} MB, "
                  f"restic's cache {cache / 1e6:.3g} MB")


def memory(setting: Setting) -> Iterator[Row]:
    here = setting.work / "round"
    shell("mkdir -p round/a; head -c 2G /dev/urandom > round/a/large.bin", setting.work)
    with serving(RELAY, here) as port:
        sent, received = (measure(enrol(verb, device, port, here), here).megabytes
                          for verb, device in (("init", "a"), ("join", "b")))
    run = RESTIC.format(here)
    shell(f"cmp a/large.bin b/large.bin; rm -r b b-home a-home store; {run} init", here)
    restic = measure(f"{run} backup a", here).megabytes
    shutil.rmtree(here)
    yield Row("memory", "Peak memory for a 2 GiB file", max(sent, received), 128, " MB",
              f"`init` {sent:.0f} MB, `join` {received:.0f} MB, restic's backup {restic:.0f} MB")


# Rows that come from the same work are measured together.
PARTS = {join: ["join"], watch: ["cpu", "latency"], line: ["line"], exclude: ["exclude"],
         attachment: ["send", "receive", "state"], memory: ["memory"]}


def main() -> None:
    names = list(itertools.chain(*PARTS.values()))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that has notewrap and notewrap-relay")
    parser.add_argument("notes", type=Path, nargs="?")
    parser.add_argument("--only", choices=names, action="append", help="a row to measure; it may be repeated")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3, metavar="N")
    options = parser.parse_args()
    failures = []
    print("| Row | Work | Notewrap | At most | Holds | Figures |\n|---|---|--:|--:|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        notes = prepare(options.programs, options.notes, Path(scratch))
        for part, offered in PARTS.items():
            wanted = [name for name in offered if name in (options.only or names)]
            if not wanted:
                continue
            work = Path(scratch, part.__name__)
            work.mkdir()
            try:
                for row in part(Setting(notes, work, options.rounds, wanted)):
                    if row.name in wanted:
                        print(f"| {row.name} | {row.work} | {row.figure:.3g}{row.unit} | {row.target:g} | "
                              f"{'Yes' if row.figure <= row.target else 'No'} | {row.detail} |", flush=True)
            except SystemExit as failure:
                failures.append(f"{', '.join(wanted)}: {failure}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
