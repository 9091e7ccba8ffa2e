#!/usr/bin/env python3
"""Builds copies of the example apps outside the checkout, against the last commit by its git URL, and runs them with
the real relay. The manual's Swift snippets are compiled beside them.

Usage: check_example.py PROGRAM-DIRECTORY
"""
import pathlib
import re
import shutil
import sys
import tempfile

sys.dont_write_bytecode = True
from outside import BUILD_PATIENCE, PASSWORD, ROOT, Terminal, check, code_blocks, run  # noqa: E402


def publish(repository):
    run("git", "init", "--bare", repository)
    # By a version, since only then does SwiftPM refuse a package that has unsafe flags.
    run("git", "-C", repository, "fetch", "--update-shallow", ROOT.as_uri(), "HEAD:refs/tags/0.0.1")
    return repository


def copy_example(app, repository):
    shutil.copytree(ROOT / "Examples" / app.name, app, ignore=shutil.ignore_patterns(".*"))
    manifest, by_path = (app / "Package.swift").read_text(), '.package(name: "Notewrap", path: "../..")'
    check(by_path in manifest, "the example's manifest names the package in a way that this script does not know")
    by_url = f'.package(url: "{repository.as_uri()}", from: "0.0.1")'
    (app / "Package.swift").write_text(manifest.replace(by_path, by_url))
    return app


def add_snippets(app):
    """Makes each snippet the body of a function, in a file with only its own imports. Gives their number."""
    directory = app / "Snippets.target"
    directory.mkdir()
    shutil.copy(ROOT / "scripts/SnippetContext.swift", directory)
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    snippets = [(page, line, text) for page in pages for line, text in code_blocks(page, "swift")]
    check(snippets, "the manual has no Swift snippets")
    modules = set()
    for number, (page, line, text) in enumerate(snippets):
        imports = re.findall(r"^import (\w+)$", text, re.MULTILINE)
        modules.update(name for name in imports if name.startswith("Notewrap"))
        body = re.sub(r"^import \w+$", "", text, flags=re.MULTILINE)
        (directory / f"Snippet{number}.swift").write_text(
            "".join(f"import {name}\n" for name in imports) + f"func snippet{number}() async throws {{\n"
            f'#sourceLocation(file: "{page.name}", line: {line})\n{body}#sourceLocation()\n}}\n')
    products = ", ".join(f'.product(name: "{name}", package: "Notewrap")' for name in sorted(modules))
    with open(app / "Package.swift", "a") as manifest:
        manifest.write(
            f'package.targets.append(.target(name: "Manual", dependencies: ["CGTK", {products}], '
            f'path: "{directory.name}"))\n')
    return len(snippets)


def build(app, scratch):
    """The apps share a build directory, so that the library is compiled once."""
    run("swift", "build", "--disable-index-store", "-debug-info-format", "none", "--cache-path", scratch / "cache",
        "--scratch-path", scratch / "build", cwd=app, timeout=BUILD_PATIENCE)


def use(jotter, programs, scratch):
    a, b, c = (scratch / name for name in "abc")
    serve = [programs / "notewrap-relay", "serve", "--data", scratch / "relay", "--listen"]
    with Terminal(*serve, "127.0.0.1:0") as relay:
        invite = relay.expect(r"invite: (\S+) ")[1]
        address = relay.expect(r"listening on http://([\d.]+:\d+)\D")[1]
        url = "http://" + address
        code = run(jotter, a, "create", url, "ada", invite, input=PASSWORD).split()[-1]
        run(jotter, b, "join", url, "ada", input=code)
        with Terminal(jotter, b, "follow") as follower:
            follower.expect("# Journal")
            run(jotter, a, "add", "live")
            follower.expect("- live")
    run(jotter, a, "add", "offline on a")
    run(jotter, b, "add", "offline on b")
    with Terminal(*serve, address) as relay:
        relay.expect("listening on")
        shown = [run(jotter, device, "show") for device in (a, b, a)]
        merged = "# Journal\n- live\n- offline on a\n- offline on b\n"
        check(shown[1:] == [merged, merged], f"the two devices show {shown}")
        notewrap = [programs / "notewrap", "--home", c]
        run(*notewrap, "join", "--relay", url, "--account", "ada", "--key-store", "file", "--password-file", "-",
            input=PASSWORD)
        check(run(*notewrap, "cat", "journal.md") == merged, "the command does not see what the app wrote")


def main(arguments):
    check(len(arguments) == 1, __doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = pathlib.Path(name).resolve()
        programs, built = pathlib.Path(arguments[0]).resolve(), scratch / "build/debug"
        repository = publish(scratch / "Notewrap.git")
        jotter, quire = (copy_example(scratch / name, repository) for name in ("Jotter", "Quire"))
        count = add_snippets(quire)
        build(jotter, scratch)
        use(built / "jotter", programs, scratch)
        build(quire, scratch)
        print(f"Jotter syncs through the relay, and the manual's {count} Swift snippets compile.")
        print(run(ROOT / "scripts/check_editor.py", built / "quire", programs, timeout=BUILD_PATIENCE), end="")


if __name__ == "__main__":
    main(sys.argv[1:])
