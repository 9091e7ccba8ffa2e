#!/usr/bin/python3
"""Uses two copies of the example editor as a person would, with the real relay and the software security key.

Usage: check_editor.py QUIRE PROGRAM-DIRECTORY
"""
import os
import pathlib
import re
import signal
import sys
import tempfile

sys.dont_write_bytecode = True
from desktop import App, Atspi, session  # noqa: E402
from outside import PASSWORD, ROOT, Terminal, check, eventually, run  # noqa: E402

PIN = "428571"


class Quire(App):
    def text(self, view="Note"):
        return Atspi.Text.get_text(self.find("text", view), 0, -1)

    def expect_text(self, text):
        self.wait(f"the editor shows {text!r}", lambda: self.text() == text)

    def expect_label(self, start):
        return self.find("label", start).get_name()

    def expect_rows(self, *titles):
        self.wait(f"the list has {titles}", lambda: tuple(row.split("\n")[0] for row in self.rows()) == titles)

    def rows(self):
        return [label for label in self.labels() if "\n" in label]

    def open(self, title):
        def select():
            row = self.find("label", title + "\n").get_parent()
            if rows := row and row.get_parent():
                rows.select_child(row.get_index_in_parent())
            return title in self.labels()

        self.wait(f"{title} is open", select)
        self.focus("Quire")
        self.xdotool("mousemove", "600", "480", "click", "1")

    def create(self, title, text):
        self.activate("win.new")
        self.fill("New Note", title)
        self.wait(f"{title} is open", lambda: title in self.labels())
        self.focus("Quire")
        self.type(text)
        self.expect_text(text)

    def finish(self):
        self.terminal.finish()
        check(not re.search("CRITICAL|WARNING", self.terminal.screen), f"GTK complained:\n{self.terminal.screen}")


def sign_in(one, two, url, invite):
    """Each has a note from before it had an account."""
    for app, title, text in (one, "Trip", "Pack:\n\nBook:"), (two, "Bread <&>", "Rye"):
        app.expect_label("Only on this device")
        app.create(title, text)
    one.activate("win.create-account")
    one.fill("Create an Account", url, "ada", invite, PASSWORD, PASSWORD)
    one.find("label", "It opens your notes")
    code = next(label for label in one.labels() if re.fullmatch(r"\w+(-\w+){3,}", label))
    one.click("I Have Written It Down")
    two.activate("win.join-account")
    two.fill("Join an Account", url, "ada", code)
    two.wait_until_closed("Join an Account")
    for app in one, two:
        app.expect_rows("Bread <&>", "Trip")
        app.expect_label("Up to date")
        app.open("Trip")


def type_together(one, two):
    """Neither moves its cursor after the start, so a word lands in its place only if the cursor has stayed put."""
    one.press("ctrl+Home", "End")
    two.press("ctrl+End")
    first, last = "Pack:", "Book:"
    for mine, theirs in (" boots", " train"), (" map", " hut"), (" tea", " ferry"):
        one.type(mine)
        two.type(theirs)
        first, last = first + mine, last + theirs
        for app in one, two:
            app.expect_text(f"{first}\n\n{last}")


def rename_search_delete_and_restore(one, two):
    one.press("F2")
    one.fill("Rename", "Walk")
    two.wait("the open note has its new title", lambda: "Walk" in two.labels())
    two.press("ctrl+f")
    two.type("FERRY")
    two.expect_rows("Walk")
    two.press("ctrl+a", "BackSpace")
    two.expect_rows("Bread <&>", "Walk")
    one.click("Delete")
    two.expect_label("This note was deleted elsewhere")
    two.expect_rows("Bread <&>")
    one.activate("win.restore")
    one.click("Restore")
    for app in one, two:
        app.expect_rows("Bread <&>", "Walk")


def clash_offline(one, two):
    for app, text in (one, "Spelt"), (two, "Wheat"):
        app.expect_label("Offline")
        app.open("Bread <&>")
        app.press("ctrl+a")
        app.type(text)
        app.expect_label(f"Bread <&>\n{text}")


def resolve(one, two):
    one.click("Resolve…")
    sides = [one.text(view) for view in ("Before", "In the note", "Set aside")]
    check(sides[0] == "Rye" and sorted(sides[1:]) == ["Spelt", "Wheat"], f"the conflict is shown as {sides}")
    one.find("text", "My text").set_text_contents("Spelt and wheat")
    one.click("Keep My Text")
    for app in one, two:
        app.expect_text("Spelt and wheat")
        app.expect_rows("Bread <&>", "Walk")


def enrol_passkey(one, two):
    one.activate("win.add-passkey")
    one.fill("Add a Recovery Passkey", PASSWORD)
    one.fill("Security Key", PIN)
    one.wait_until_closed("Add a Recovery Passkey")
    two.expect_label("The passkey 'Security key'")


def quit_while_typing(one, two):
    one.open("Walk")
    one.type(" bus")
    one.press("ctrl+q")
    one.finish()
    two.focus("Quire")
    two.press("ctrl+End")
    two.type(" flour")
    two.expect_text("Spelt and wheat flour")
    two.terminal.process.send_signal(signal.SIGTERM)
    two.finish()


def use(quire, programs, scratch):
    def notewrap(home, *words, **options):
        return run(programs / "notewrap", "--home", scratch / home, *words, **options)

    serve = [programs / "notewrap-relay", "serve", "--data", scratch / "relay", "--listen"]
    with Quire(quire, scratch / "one") as one, Quire(quire, scratch / "two") as two:
        with Terminal(*serve, "127.0.0.1:0") as relay:
            invite = relay.expect(r"invite: (\S+) ")[1]
            address = relay.expect(r"listening on http://([\d.]+:\d+)\D")[1]
            sign_in(one, two, "http://" + address, invite)
            type_together(one, two)
            rename_search_delete_and_restore(one, two)
        clash_offline(one, two)
        with Terminal(*serve, address):
            resolve(one, two)
            enrol_passkey(one, two)
            quit_while_typing(one, two)
            # A copy that quits gives its last sync only a few seconds.
            for home in "one", "two":
                notewrap(home, "sync")
            notewrap("three", "join", "--relay", "http://" + address, "--account", "ada", "--key-store", "file",
                     "--passkey", "--pin-file", scratch / "pin")
    notes = [notewrap("three", "cat", name) for name in ("Walk.md", "Bread <&>.md")]
    typed = ["Pack: boots map tea\n\nBook: train hut ferry bus", "Spelt and wheat flour"]
    check(notes == typed, f"the passkey brought back {notes}")


def main(arguments):
    check(len(arguments) == 2, __doc__)
    with tempfile.TemporaryDirectory() as name, session(pathlib.Path(name) / "home"):
        scratch = pathlib.Path(name)
        (scratch / "pin").write_text(PIN)
        os.environ["NOTEWRAP_PASSKEY_DEVICE"] = str(scratch / "key")
        with Terminal(ROOT / "Tests/Support/software_key.py", "--socket", scratch / "key", "--state",
                      scratch / "key.json", "--pin-file", scratch / "pin"):
            eventually("the security key listens", (scratch / "key").exists)
            use(*(pathlib.Path(path).resolve() for path in arguments), scratch)
    print("Two copies of the editor show each other's typing, and the command joins with the passkey of one.")


if __name__ == "__main__":
    main(sys.argv[1:])
