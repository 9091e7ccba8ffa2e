"""Moves 1 GiB of blobs through a relay and back, as a device does with an attachment."""

import hashlib
import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from servers import Relay
from wire import Account, number, request

TOTAL, IN_FLIGHT = 1 << 30, 12
NOISE = memoryview(os.urandom(2_000_000))


def blobs() -> list[memoryview]:
    """Of 260 to 920 kB. Each starts at another place in the same noise, so they differ and take no memory."""
    chance, made, size = random.Random(1), [], 0
    while size < TOTAL:
        made.append(NOISE[len(made):][:chance.randrange(260_000, 920_000)])
        size += len(made[-1])
    return made


def exchange(connection: socket.socket, parts: list, buffer: memoryview) -> int:
    """Returns the size of the answer's body, which it does not copy."""
    for part in parts:
        connection.sendall(part)
    count = connection.recv_into(buffer)
    head = bytes(buffer[:min(count, 1024)]).partition(b"\r\n\r\n")[0]
    if not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(f"a request was refused: {bytes(buffer[:min(count, 1024)])!r}")
    size = int(head.split(b"Content-Length: ")[1].split()[0])
    while count < len(head) + 4 + size:
        if not (added := connection.recv_into(buffer)):
            raise RuntimeError("the server hung up")
        count += added
    return size


def timed(connect: Callable[[], socket.socket], requests: list[list]) -> tuple[float, int]:
    """The seconds that the requests take, and the bytes of their answers."""
    def work(share: list[list]) -> int:
        with connect() as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            buffer = memoryview(bytearray(1 << 20))
            return sum(exchange(connection, parts, buffer) for parts in share)

    start = time.perf_counter()
    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        size = sum(pool.map(work, [requests[index::IN_FLIGHT] for index in range(IN_FLIGHT)]))
    return time.perf_counter() - start, size


def measure_transfer(relay: Relay, index: int) -> float:
    """Uses a new account with this number. Returns the seconds of the upload."""
    with relay.connect() as connection:
        account = Account(connection, index, 1)
    token, uploads, downloads = account.tokens[0], [], []
    for blob in blobs():
        start = b"\1" + number(len(blob))
        head = f"POST /v1/blobs/upload HTTP/1.1\r\nHost: relay\r\n{token}\r\nContent-Length: {len(start) + len(blob)}"
        uploads.append([head.encode() + b"\r\n\r\n" + start, blob])
        downloads.append([request("/v1/blobs/download", b"\1" + hashlib.sha256(blob).digest(), token)])
    seconds = {}
    for name, requests in {"upload": uploads, "download": downloads}.items():
        cpu = relay.seconds_of_cpu()
        seconds[name], size = timed(relay.connect, requests)
        print(f"{name} of 1 GiB: {seconds[name]:.2f} s, and {relay.seconds_of_cpu() - cpu:.2f} s of CPU in the relay")
    if size < TOTAL:
        raise RuntimeError("the relay has lost blobs")
    return seconds["upload"]
