#!/usr/bin/env python3
"""Fails if a library product has broken the API of a release.

A release is a commit that made a fixture. Each was checked against the one before, so the latest stands for them all.
"""
import json
import pathlib
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

sys.dont_write_bytecode = True
from outside import ROOT, check, run  # noqa: E402

BUILD = ROOT / ".build/api"
Node = dict[str, Any]


def latest_release() -> str:
    commit = run("git", "log", "--diff-filter=AM", "--format=%H", "--max-count=1", "--", "Tests/Fixtures", cwd=ROOT)
    shallow = ROOT / run("git", "rev-parse", "--git-path", "shallow", cwd=ROOT).strip()
    check(commit and not (shallow.exists() and commit in shallow.read_text()),
          "this clone lacks the commit of the last release. Run: git fetch --unshallow")
    return commit.strip()


def diagnose(release: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["swift", "package", "--scratch-path", BUILD, "diagnose-api-breaking-changes", release, "--baseline-dir",
         BUILD / "baselines", "--breakage-allowlist-path", "scripts/api-additions.txt"],
        cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def public(node: Node) -> Iterator[Node]:
    for child in node.get("children", []):
        if not child.get("isInternal"):
            yield child
            yield from public(child)


def declarations(root: Node) -> dict[str, str]:
    return {node["usr"]: node["printedName"] for node in public(root) if "declKind" in node and "usr" in node}


def keep_only_public(node: Node, known: set[str]) -> None:
    if "children" in node:
        node["children"] = [child for child in node["children"] if not child.get("isInternal")]
    if "conformances" in node:
        node["conformances"] = [item for item in node["conformances"]
                                if "Notewrap" not in item.get("usr", "") or item["usr"] in known]
    for child in node.get("children", []):
        keep_only_public(child, known)


def current(baseline: Node) -> Node:
    """Dumps the same module as it is now, by the command that dumped the baseline."""
    arguments = baseline["tool_arguments"][:-1] + [str(BUILD / "current.json")]
    modules = next(word for word in arguments if word.endswith("/.build/debug/Modules"))
    checkout = modules.removesuffix("/.build/debug/Modules")
    paths = json.loads(run("swiftc", "-print-target-info"))["paths"]
    run(pathlib.Path(paths["runtimeResourcePath"], "../../bin/swift-api-digester"),
        *(word.replace(modules, str(BUILD / "debug/Modules")).replace(checkout, str(ROOT)) for word in arguments))
    return json.loads((BUILD / "current.json").read_text())["ABIRoot"]


def main() -> None:
    release = latest_release()
    # SwiftPM takes `package` declarations for API. So its first run only makes the baselines, which are then cut down.
    first = diagnose(release)
    baselines = {path: json.loads(path.read_text()) for path in sorted(BUILD.glob(f"baselines/{release}/*.json"))}
    check(baselines, first.stdout)
    known = {usr for dump in baselines.values() for usr in declarations(dump["ABIRoot"])}
    for path, dump in baselines.items():
        keep_only_public(dump["ABIRoot"], known)
        path.write_text(json.dumps(dump))
    verdict = first if first.returncode == 0 else diagnose(release)
    check(verdict.returncode == 0, verdict.stdout[-8000:])

    # For the same reason, it does not see a public declaration become a `package` one.
    for path, dump in baselines.items():
        now = declarations(current(dump["ABIRoot"]))
        hidden = [name for usr, name in declarations(dump["ABIRoot"]).items() if usr not in now]
        check(not hidden, f"{path.stem} no longer has these as public: {', '.join(hidden)}")
    print(f"{len(baselines)} libraries keep the API of {release[:12]}.")


if __name__ == "__main__":
    main()
