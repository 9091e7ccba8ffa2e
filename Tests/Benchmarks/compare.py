"""Times the release programs beside other tools, all over loopback, and prints medians."""

import argparse
import itertools
import math
import os
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import measure, prepare, shell, size_of
from peers import SLOW, TOOLS

WORK = ["First upload (s)", "New device (s)", "Nothing to do (s)", "One edit (s)"]
STORED = "On the server (MB)"
Figures = dict[str, dict[str, list[float]]]


def run_round(figures: Figures, tool: str, notes: Path, work: Path) -> Iterator[None]:
    """Pauses before each measurement."""
    shutil.copytree(notes, work / "a", symlinks=True)
    (work / "a" / "bench.md").write_text("start\n")
    with TOOLS[tool](work) as steps:
        for number, (row, step) in enumerate(zip(WORK, steps)):
            for _ in range(0 if step is None else 1 if number < 2 or tool in SLOW else 5):
                yield
                if row == WORK[3]:
                    shell("echo more >> a/bench.md", work)
                if isinstance(step, str):
                    cost = measure(step, work)
                    figures[row][tool].append(cost.seconds)
                    if number < 2:
                        figures[row.replace(" (s)", ", peak memory (MB)")][tool].append(cost.megabytes)
                elif step:
                    os.sync()
                    start = time.perf_counter()
                    step()
                    figures[row][tool].append(time.perf_counter() - start)
        yield
        # Some of the peers do not carry empty folders.
        lenience = "" if tool == "Notewrap" else "--new-file"
        shell(f"diff -rq {lenience} --no-dereference -x .git -x .notewrap -x .stfolder a b >&2  # {tool}", work)
    figures[STORED][tool].append(size_of(work / "store"))


def chart(medians: dict[str, dict[str, float]]) -> str:
    """Dots on a logarithmic axis, as SVG."""
    marks, top = [], 30
    for row in WORK:
        marks.append(f'<text x="8" y="{top + 14}" font-weight="bold">{row.removesuffix(" (s)")}</text>')
        for tool, seconds in sorted(medians[row].items(), key=lambda item: item[1]):
            top += 18
            x = 230 + 110 * (math.log10(max(seconds, 0.01)) + 1)
            colour = "#0b62c4" if tool == "Notewrap" else "#777"
            marks.append(f'<text x="20" y="{top + 14}">{tool}</text><circle cx="{x:.0f}" cy="{top + 10}" r="5" '
                         f'fill="{colour}"/><text x="{x + 10:.0f}" y="{top + 14}">{seconds:.3g}</text>')
        top += 26
    axis = [f'<path d="M{120 + 110 * step} 24V{top}" stroke="#ddd"/><text x="{120 + 110 * step}" y="18" '
            f'text-anchor="middle">{10 ** (step - 2):g} s</text>' for step in range(1, 6)]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{top + 6}" font-family="sans-serif" '
            'font-size="13">\n<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(axis + marks)
            + "\n</svg>\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("notes", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", choices=["git", "quick", "all"], default="quick")
    parser.add_argument("--chart", type=Path, help="write an SVG file")
    options = parser.parse_args()
    tools = list(TOOLS)[:{"git": 2, "quick": len(TOOLS) - len(SLOW), "all": len(TOOLS)}[options.peers]]
    figures: Figures = defaultdict(lambda: defaultdict(list))
    # Nothing is deleted until the end: ext4 is slow to create files just after many were removed.
    with tempfile.TemporaryDirectory() as scratch:
        notes = prepare(options.programs, options.notes, Path(scratch))
        for number in range(options.rounds):
            rounds = [run_round(figures, tool, notes, Path(scratch, f"{place}-{number}"))
                      for place, tool in enumerate(tools) if tool not in SLOW or number == options.rounds - 1]
            # A shared machine's speed drifts within a minute, so Notewrap and git take turns at each step.
            for _ in itertools.chain(itertools.zip_longest(*rounds[:2]), *rounds[2:]):
                pass
    medians = {row: {tool: statistics.median(runs) for tool, runs in cells.items()} for row, cells in figures.items()}
    print("| Work | Ratio to git | " + " | ".join(tools) + " |\n|---|" + "--:|" * (len(tools) + 1))
    for row in sorted(medians, key=lambda row: (row not in WORK, row != STORED)):
        cells = [f"{medians[row][tool]:.3g}" if tool in medians[row] else "" for tool in tools]
        print(f"| {row} | {medians[row]['Notewrap'] / medians[row]['git']:.2f} | " + " | ".join(cells) + " |")
    if options.chart:
        options.chart.write_text(chart(medians))


if __name__ == "__main__":
    main()
