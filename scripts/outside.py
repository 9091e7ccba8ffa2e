"""What the checks from outside the checkout share: running programs, on a terminal or not, and reading the manual."""
import os
import pathlib
import re
import select
import signal
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
PASSWORD = "marble otter quietly juggles"
# These only end a check that would hang.
PATIENCE = 120
BUILD_PATIENCE = 3600


def check(condition, problem):
    if not condition:
        sys.exit(f"error: {problem}")


def run(*command, timeout=PATIENCE, **options):
    """Runs a command that must succeed, and returns what it printed."""
    options.setdefault("input", "")
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=timeout, **options)
    check(result.returncode == 0, f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def eventually(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        check(time.monotonic() < deadline, f"gave up waiting until {what}")
        time.sleep(0.02)


def code_blocks(page, language):
    """Gives the first line's number and the text of each fenced block."""
    text = page.read_text()
    for match in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        yield text.count("\n", 0, match.start(1)) + 1, match[1]


class Terminal:
    """A program on a terminal of its own. It is ended with the `with` block."""

    def __init__(self, *command, **options):
        self.command, self.screen, self.seen = command, "", 0
        self.master, slave = os.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)], stdin=slave, stdout=slave, stderr=slave, **options)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self.master)

    def read(self):
        """False once the program has closed the terminal."""
        ready, _, _ = select.select([self.master], [], [], PATIENCE)
        check(ready, f"{self.command} is silent after:\n{self.screen}")
        try:
            self.screen += os.read(self.master, 65536).decode(errors="replace")
            return True
        except OSError:
            return False

    def expect(self, pattern):
        """Waits for the pattern, past what was expected before."""
        while not (match := re.compile(pattern).search(self.screen, self.seen)):
            check(self.read(), f"{self.command} never showed /{pattern}/:\n{self.screen}")
        self.seen = match.end()
        return match

    def type(self, keys):
        os.write(self.master, keys.encode())

    def answer(self, question, line):
        self.expect(question)
        self.type(line + "\n")

    def finish(self):
        while self.read():
            pass
        check(self.process.wait(PATIENCE) == 0, f"{self.command} failed:\n{self.screen}")
