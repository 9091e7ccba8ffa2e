#!/usr/bin/env python3
"""Kills `key rotate-storage` at twenty random points, then checks that every note is readable and one key is left.

Usage: storage-rotation.py PROGRAMS NOTES

PROGRAMS is the directory with release builds of notewrap and notewrap-relay. NOTES is a folder, which is only read.
A kill counts only if it leaves the rotation unfinished.
"""
import glob
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time

KILLS = 20


def check(programs, notes, scratch, url):
    base = [f"{programs}/notewrap", "--home", f"{scratch}/home", "--json"]

    def run(*arguments, text=None):
        return json.loads(subprocess.run(base + list(arguments), input=text, stdout=subprocess.PIPE, check=True).stdout)

    def key_ids():
        return [line.split()[0] for path in glob.glob(f"{scratch}/home/*.keys") for line in list(open(path))[1:]]

    shutil.copytree(notes, f"{scratch}/notes")
    run("init", "--relay", url, "--account", "ada", "--folder", f"{scratch}/notes", "--key-store", "file",
        "--password-file", "-", text=b"marble otter quietly juggles")
    run("folder", "detach")
    times = []
    for _ in range(5):
        start = time.monotonic()
        run("key", "rotate-storage")
        times.append(time.monotonic() - start)
    whole = sorted(times)[2]
    count, tries, kills = run("status")["notes"], 0, 0
    while kills < KILLS:
        process = subprocess.Popen(base + ["key", "rotate-storage"], stdout=subprocess.DEVNULL)
        time.sleep(random.uniform(0, whole))
        process.kill()
        status, tries = (process.wait(), run("status"))[1], tries + 1
        kills += len(key_ids()) > 1 or any("interrupted" in warning for warning in status["warnings"])
        assert status["notes"] == count and tries < 50 * KILLS
    key = run("key", "rotate-storage")["keyId"]
    assert key_ids() == [str(key)]
    run("folder", "set", f"{scratch}/copy")
    run("sync")
    subprocess.run(["diff", "-r", "-x", ".notewrap", f"{scratch}/notes", f"{scratch}/copy"], check=True)
    print(f"{count} notes; a rotation takes {whole:.2f} s; {kills} of {tries} kills interrupted one; key {key} is left")


def main(programs, notes):
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/log", "w") as log:
        relay = subprocess.Popen(
            [f"{programs}/notewrap-relay", "serve", "--data", f"{scratch}/relay", "--listen", "127.0.0.1:0",
             "--open-signup"], stderr=log)
        try:
            while not (url := re.search(r"(http://127\.0\.0\.1:\d+)\D", open(log.name).read())):
                assert relay.poll() is None, "the relay did not start"
                time.sleep(0.02)
            check(programs, notes, scratch, url[1])
        finally:
            relay.terminate()
            relay.wait()


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
