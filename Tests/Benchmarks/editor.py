"""Measures what an editor does with the library: titles, a search and an import of 5,000 notes, and a 2 GiB stream."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from harness import prepare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("notes", type=Path, nargs="?")
    parser.add_argument("--gibibytes", type=int, default=2, help="the size of the streamed note")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        notes = prepare(options.programs, options.notes, Path(scratch))
        subprocess.run(["editor-driver", notes, str(options.gibibytes)], check=True)


if __name__ == "__main__":
    main()
