"""A proxy on loopback that counts requests and bytes, and can delay, slow or stall them."""

import contextlib
import queue
import socket
import threading
import time


class Tap:
    def __init__(self, target: int) -> None:
        self.target, self.requests, self.uploaded, self.round_trip = target, 0, 0, 0.0
        self.downloaded = 0
        self.upload_rate = float("inf")
        self.is_open = threading.Event()
        self.is_open.set()
        self.turn = threading.Lock()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            client = self.listener.accept()[0]
            relay = socket.create_connection(("127.0.0.1", self.target))
            for source, sink in ((client, relay), (relay, client)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                line: queue.Queue[tuple[float, bytes]] = queue.Queue()
                threading.Thread(target=self.read, args=(source, line, source is client), daemon=True).start()
                threading.Thread(target=self.write, args=(sink, line), daemon=True).start()

    def read(self, source: socket.socket, line: queue.Queue[tuple[float, bytes]], is_upload: bool) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                if is_upload:
                    self.requests += data.count(b"POST /v1/")
                    self.uploaded += len(data)
                    with self.turn:
                        time.sleep(len(data) / self.upload_rate)
                else:
                    self.downloaded += len(data)
                self.is_open.wait()
                line.put((time.monotonic() + self.round_trip / 2, data))
        line.put((0, b""))

    @staticmethod
    def write(sink: socket.socket, line: queue.Queue[tuple[float, bytes]]) -> None:
        with contextlib.suppress(OSError):
            while (item := line.get())[1]:
                time.sleep(max(item[0] - time.monotonic(), 0))
                sink.sendall(item[1])
            sink.shutdown(socket.SHUT_WR)
