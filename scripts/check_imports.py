#!/usr/bin/env python3
"""Fails if a target imports a module that it does not depend on, or if the offline store could reach the network."""
import json
import re
import sys

sys.dont_write_bytecode = True
from outside import ROOT, check, run  # noqa: E402

NETWORK = {"CCurl", "CMicroHTTPD", "CPostgres"}
IMPORT = re.compile(r"^(?:@\w+ )*import (\w+)", re.MULTILINE)


def main() -> None:
    manifest = run("swift", "package", "--scratch-path", ".build/manifest", "dump-package", cwd=ROOT)
    targets = json.loads(manifest)["targets"]
    declared = {target["name"]: {item["byName"][0] for item in target["dependencies"]} for target in targets}
    for target in targets:
        name = target["name"]
        folder = ROOT / (target.get("path") or f"{'Tests' if target['type'] == 'test' else 'Sources'}/{name}")
        imported = {module for file in folder.rglob("*.swift") for module in IMPORT.findall(file.read_text())}
        missing = (imported & declared.keys()) - declared[name]
        check(not missing, f"{name} imports {', '.join(sorted(missing))}. Add that to it in Package.swift.")
    check(not declared["NotewrapStore"] & NETWORK, "NotewrapStore must not depend on the network.")


if __name__ == "__main__":
    main()
