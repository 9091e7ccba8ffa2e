"""CTAPHID: messages in 64-byte reports, one report to a packet."""

import contextlib
import os
import select
import socket
import threading
from pathlib import Path

from .authenticator import Authenticator
from .status import Refused, Status, require

REPORT_SIZE = 64
FIRST_PAYLOAD, NEXT_PAYLOAD = REPORT_SIZE - 7, REPORT_SIZE - 5
PING, INIT, CBOR, CANCEL, KEEPALIVE, ERROR = 0x81, 0x86, 0x90, 0x91, 0xBB, 0xBF
BROADCAST = b"\xff" * 4
# CTAPHID version 2, device version 1.0.0, and the capabilities CBOR and "no U2F messages".
DESCRIPTION = bytes([2, 1, 0, 0, 0x04 | 0x08])
TOUCH_NEEDED = b"\x02"
KEEPALIVE_SECONDS = 0.1


def serve(path: Path, authenticator: Authenticator) -> None:
    """Serves until the process is told to exit. Several clients may connect; their requests take turns."""
    turn = threading.Lock()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        if path.is_socket():
            path.unlink()
        os.umask(0o077)
        listener.bind(str(path))
        try:
            listener.listen()
            print("ready", flush=True)
            while True:
                connection = Connection(listener.accept()[0], authenticator, turn)
                threading.Thread(target=connection.run, daemon=True).start()
        finally:
            path.unlink(missing_ok=True)


class Connection:
    def __init__(self, peer: socket.socket, authenticator: Authenticator, turn: threading.Lock) -> None:
        self.peer = peer
        self.authenticator = authenticator
        self.turn = turn
        self.channel = BROADCAST

    def run(self) -> None:
        with self.peer, contextlib.suppress(ConnectionError):
            while True:
                try:
                    self._answer(*self._receive())
                except Refused as refusal:
                    self._send(ERROR, bytes([refusal.status]))

    def _answer(self, command: int, payload: bytes) -> None:
        if command == INIT:
            require(len(payload) == 8, Status.INVALID_LENGTH)
            channel = b"\x01" + os.urandom(3) if self.channel == BROADCAST else self.channel
            self._send(INIT, payload + channel + DESCRIPTION)
        elif command == CBOR:
            with self.turn:
                self._send(CBOR, self.authenticator.handle(payload, self._touch))
        elif command == PING:
            self._send(PING, payload)
        elif command != CANCEL:
            raise Refused(Status.INVALID_COMMAND)

    def _touch(self) -> None:
        model = self.authenticator.model
        print("waiting for a touch", flush=True)
        self._send(KEEPALIVE, TOUCH_NEEDED)
        require(not model.touch_denied, Status.OPERATION_DENIED)
        while model.never_touched:
            if not select.select([self.peer], [], [], KEEPALIVE_SECONDS)[0]:
                self._send(KEEPALIVE, TOUCH_NEEDED)
            elif self._receive()[0] == CANCEL and not model.ignore_cancel:
                print("cancelled", flush=True)
                raise Refused(Status.KEEPALIVE_CANCEL)

    def _report(self) -> bytes:
        report = self.peer.recv(REPORT_SIZE + 1)
        if len(report) != REPORT_SIZE:
            raise ConnectionResetError
        return report

    def _receive(self) -> tuple[int, bytes]:
        report = self._report()
        self.channel, command, size, payload = report[:4], report[4], int.from_bytes(report[5:7], "big"), report[7:]
        require(size <= FIRST_PAYLOAD + 128 * NEXT_PAYLOAD, Status.INVALID_LENGTH)
        sequence = 0
        while len(payload) < size:
            report = self._report()
            require(report[:5] == self.channel + bytes([sequence]), Status.INVALID_SEQ)
            payload += report[5:]
            sequence += 1
        return command, payload[:size]

    def _send(self, command: int, payload: bytes) -> None:
        parts = [bytes([command]) + len(payload).to_bytes(2, "big") + payload[:FIRST_PAYLOAD]]
        for sequence, at in enumerate(range(FIRST_PAYLOAD, len(payload), NEXT_PAYLOAD)):
            parts.append(bytes([sequence]) + payload[at:at + NEXT_PAYLOAD])
        for part in parts:
            self.peer.send((self.channel + part).ljust(REPORT_SIZE, b"\0"))
