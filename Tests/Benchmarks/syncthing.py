"""Two Syncthing devices that meet only through an untrusted third, on loopback, with no discovery or reporting."""

import contextlib
import json
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import free_port, serving

OFF = ["globalAnnounceEnabled", "localAnnounceEnabled", "relaysEnabled", "natEnabled", "crashReportingEnabled",
       "startBrowser", "setLowPriority"]
LIMIT_SECONDS = 3600


class Node:
    def __init__(self, name: str, work: Path) -> None:
        self.name, self.work, self.port, self.gui = name, work, free_port(), free_port()
        home = f"--home={work}/{name}-home"
        subprocess.run(["syncthing", "generate", home, "--no-default-folder", "--skip-port-probing"], check=True,
                       capture_output=True)
        self.id = subprocess.check_output(["syncthing", "serve", home, "--device-id"], text=True).strip()
        self.command = f"syncthing serve {home} --no-browser --no-restart --no-upgrade"

    def configure(self, others: list["Node"]) -> None:
        is_store = self.name == "store"
        (self.work / self.name / ".stfolder").mkdir(parents=True)
        secret = "" if is_store else "<encryptionPassword>marble</encryptionPassword>"
        shared = "".join(f'<device id="{node.id}">{secret}</device>' for node in others)
        devices = "".join(f'<device id="{node.id}"><address>tcp://127.0.0.1:{node.port}</address></device>'
                          for node in others)
        (self.work / f"{self.name}-home/config.xml").write_text(f"""<configuration version="36">
            <folder id="notes" path="{self.work / self.name}" rescanIntervalS="0" fsWatcherEnabled="false"
                type="{'receiveencrypted' if is_store else 'sendreceive'}">{shared}
                <minDiskFree unit="%">0</minDiskFree></folder>{devices}
            <gui enabled="true"><address>127.0.0.1:{self.gui}</address><apikey>bench</apikey></gui>
            <options><listenAddress>tcp://127.0.0.1:{self.port}</listenAddress><urAccepted>-1</urAccepted>
                <autoUpgradeIntervalH>0</autoUpgradeIntervalH><stunKeepaliveStartS>0</stunKeepaliveStartS>
                {"".join(f"<{name}>false</{name}>" for name in OFF)}</options></configuration>""")

    def call(self, method: str, route: str) -> Any:
        request = urllib.request.Request(f"http://127.0.0.1:{self.gui}/rest/db/{route}?folder=notes", method=method,
                                         headers={"X-API-Key": "bench"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def has(self, count: int) -> bool:
        status = self.call("GET", "status")
        return status["localFiles"] >= count and status["needTotalItems"] == 0 and status["state"] == "idle"


def wait(test: Callable[[], bool], pause: float) -> None:
    deadline = time.monotonic() + LIMIT_SECONDS
    while not test():
        if time.monotonic() > deadline:
            sys.exit(f"error: Syncthing did not finish in {LIMIT_SECONDS} seconds")
        time.sleep(pause)


@contextlib.contextmanager
def syncthing(work: Path) -> Iterator[list[Callable[[], None]]]:
    count = sum(path.is_file() for path in (work / "a").rglob("*"))
    a, store, b = (Node(name, work) for name in ("a", "store", "b"))
    for node, others in ((a, [store]), (store, [a, b]), (b, [store])):
        node.configure(others)
    with contextlib.ExitStack() as servers:
        def start(node: Node, receiver: Node | None) -> None:
            servers.enter_context(serving(node.command, work, node.gui))
            wait(lambda: receiver is None or receiver.has(count), 0.5)

        def edit() -> None:
            a.call("POST", "scan")
            wait(lambda: (work / "b/bench.md").read_bytes() == (work / "a/bench.md").read_bytes(), 0.01)

        start(store, None)
        yield [lambda: start(a, store), lambda: start(b, b), lambda: b.call("POST", "scan"), edit]
