#!/usr/bin/env python3
"""Fails if a library product has broken the API of a release.

Each release was checked against the one before, so the latest stands for them all.
"""
import json
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

sys.dont_write_bytecode = True
from outside import ROOT, check, run  # noqa: E402

RELEASE = "8da34f58e89a2f44f4a57f9ad792eeaec1c5dda3"
BUILD = ROOT / ".build/api"
# Modules that only a library's re-export makes visible to an app.
PARTS = {"NotewrapFormat": "Notewrap", "NotewrapStore": "Notewrap"}
Node = dict[str, Any]


def baselines(release: str) -> list[pathlib.Path]:
    """Builds both sides. SwiftPM's own verdict is of no use: it takes `package` declarations for API, and does not
    follow a type into a module that a library re-exports."""
    attempt = subprocess.run(
        ["swift", "package", "--scratch-path", BUILD, "diagnose-api-breaking-changes", release, "--baseline-dir",
         BUILD / "baselines"], cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    found = sorted(BUILD.glob(f"baselines/{release}/*.json"))
    check(found and "breaking change" in attempt.stdout, attempt.stdout[-8000:])
    return found


def digester(*arguments: str | pathlib.Path) -> str:
    paths = json.loads(run("swiftc", "-print-target-info"))["paths"]
    program = pathlib.Path(paths["runtimeResourcePath"], "../../bin/swift-api-digester")
    result = subprocess.run([program, *arguments], text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    check(result.returncode == 0, result.stdout[-8000:])
    return result.stdout


def current(baseline: Node, library: str) -> Node:
    """Dumps the same library as it is now, by the command that dumped the baseline."""
    arguments = baseline["tool_arguments"][:-1] + [str(BUILD / "current.json")]
    modules = next(word for word in arguments if word.endswith("/.build/debug/Modules"))
    checkout = modules.removesuffix("/.build/debug/Modules")
    parts = [word for part, whole in PARTS.items() if whole == library for word in ("-module", part)]
    digester(*(word.replace(modules, str(BUILD / "debug/Modules")).replace(checkout, str(ROOT)) for word in arguments),
             *parts)
    return json.loads((BUILD / "current.json").read_text())["ABIRoot"]


def nodes(node: Node) -> Iterator[Node]:
    yield node
    for key in ("children", "accessors", "conformances"):
        for child in node.get(key, []):
            yield from nodes(child)


def keep_only_public(root: Node) -> None:
    for node in nodes(root):
        if "children" in node:
            node["children"] = [child for child in node["children"] if not child.get("isInternal")]
        if "accessors" in node:
            node["accessors"] = [child for child in node["accessors"] if not child.get("isInternal")]


def drop_hidden_conformances(root: Node, protocols: set[str]) -> None:
    for node in nodes(root):
        if "conformances" in node:
            node["conformances"] = [item for item in node["conformances"]
                                    if "Notewrap" not in item.get("usr", "") or item["usr"] in protocols]


def join_parts(root: Node) -> None:
    """Names everything as an app sees it, whichever of a library's modules it is in."""
    def renamed(text: str) -> str:
        for part, whole in PARTS.items():
            text = text.replace(part, whole)
        return re.sub(r"\(extension in \w+\):", "", text)

    symbols = sorted({node["usr"] for node in nodes(root) if node.get("usr", "").startswith("s:")})
    spelt = subprocess.run(["swift", "demangle", "--compact"], input="\n".join("$s" + usr[2:] for usr in symbols),
                           text=True, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    names = {usr: "s:" + renamed(name) for usr, name in zip(symbols, spelt, strict=True)}
    for node in nodes(root):
        node.pop("mangledName", None)
        for key in {"printedName", "moduleName", "genericSig"} & node.keys():
            node[key] = renamed(node[key])
        if "usr" in node:
            node["usr"] = names.get(node["usr"], node["usr"])


def main() -> None:
    check(subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT).returncode == 0,
          "this clone lacks the commit of the last release. Run: git fetch --unshallow")
    sides = {}
    for path in baselines(RELEASE):
        old = json.loads(path.read_text())["ABIRoot"]
        sides[path.stem] = (old, current(old, path.stem))
    roots = [root for pair in sides.values() for root in pair]
    for root in roots:
        keep_only_public(root)
        join_parts(root)
    protocols = {node["usr"] for root in roots for node in nodes(root) if node.get("declKind") == "Protocol"}
    additions = (ROOT / "scripts/api-additions.txt").read_text().splitlines()
    for library, pair in sides.items():
        for name, root in zip(("old", "new"), pair):
            drop_hidden_conformances(root, protocols)
            (BUILD / f"{name}.json").write_text(json.dumps({"ABIRoot": root}))
        report = digester("-diagnose-sdk", "-input-paths", BUILD / "old.json", "-input-paths", BUILD / "new.json")
        faults = [line for line in report.splitlines() if line and not line.startswith("/*") and line not in additions]
        check(not faults, f"{library} has broken the API of {RELEASE[:12]}:\n" + "\n".join(faults))
    print(f"{len(sides)} libraries keep the API of {RELEASE[:12]}.")


if __name__ == "__main__":
    main()
