#!/usr/bin/python3
"""Runs the Python reader on every vector. One that fails must fail for its stated cause."""
import json
import sys
from pathlib import Path

from read_backup import Bad, H, Missing, read


def holds(vector, data):
    try:
        notes, ignored = read(data, vector["credential"], vector.get("account"))
    except (Bad, Missing) as cause:
        return vector["outcome"] not in ("opens", "ignores") and str(cause) == vector["cause"]
    files = {note.path.decode(): H(note.data).hex() for note in notes if note.kind != 2}
    causes = {"opens": [], "ignores": [vector["cause"]]}.get(vector["outcome"])
    return files == vector["files"] and [cause for _, cause in ignored] == causes


def main():
    here = Path(__file__).parent
    vectors = json.loads((here / "vectors.json").read_text())
    wrong = [v["file"] for v in vectors if not holds(v, (here / v["file"]).read_bytes())]
    if wrong:
        sys.exit("These do not come out as stated: " + ", ".join(wrong))
    print(f"{len(vectors)} vectors hold.")


if __name__ == "__main__":
    main()
