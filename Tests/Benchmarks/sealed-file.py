#!/usr/bin/env python3
"""Seals and opens a large file, beside `dd bs=1M conv=fsync` on the same input.

Usage: sealed-file.py DRIVER [MIB]

DRIVER is what `swift build -c release --product key-store-driver` builds. The files go in TMPDIR, which needs
room for three of them. Fails if a median is under half of dd's speed, or a run takes 64 MB of memory.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 5


def measure(command, output, recipe):
    """Returns the seconds that the command takes to write `output`, and its peak resident memory in MB."""
    if os.path.exists(output):
        os.remove(output)
    os.sync()
    start = time.monotonic()
    with open(recipe) as source:
        _, status, usage = os.wait4(subprocess.Popen(command + [output], stdin=source).pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6


def main(driver, mebibytes="2048"):
    with tempfile.TemporaryDirectory() as folder:
        plain, sealed, copy, recipe = (os.path.join(folder, name) for name in ("plain", "sealed", "copy", "recipe"))
        with open(plain, "wb") as file:
            for _ in range(int(mebibytes)):
                file.write(os.urandom(1 << 20))
        with open(recipe, "w") as file:
            unused = {"device": "", "kernelKeyring": 0, "allowsUnlockDialog": False}
            json.dump({"kind": "file", "directory": folder, "namespace": "default", **unused}, file)
        steps = {
            "dd": (["sh", "-c", 'exec dd if="$0" of="$1" bs=1M conv=fsync status=none', plain], copy),
            "seal": (["sh", "-c", 'exec "$0" seal "$2" "$1"', driver, plain], sealed),
            "open": ([driver, "open", sealed], copy),
        }
        rounds = [{name: measure(*step, recipe) for name, step in steps.items()} for _ in range(ROUNDS)]
        subprocess.run(["cmp", plain, copy], check=True)
    times = {name: sorted(one[name][0] for one in rounds) for name in steps}
    passed = True
    for name, seconds in times.items():
        median, memory = statistics.median(seconds), max(one[name][1] for one in rounds)
        ratio = statistics.median(times["dd"]) / median
        print(f"{name:4} {median:5.2f} s ({seconds[0]:.2f} to {seconds[-1]:.2f})  {ratio:.2f} x dd  {memory:.0f} MB")
        passed &= ratio >= 0.5 and memory < 64
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 3 else sys.exit(__doc__)
