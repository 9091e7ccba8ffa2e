"""Stands where a relay should be, on loopback. Prints its port, and serves until it is killed.

impostor.py silent|portal|endless [OWN-PORT]
impostor.py record|transcribe RELAY-PORT FILE
impostor.py hold RELAY-PORT PART-OF-A-ROUTE FILE
"""

import http.client
import os
import select
import socket
import sys
import threading

TURN = threading.Lock()


def record(client: socket.socket, port: int, path: str) -> None:
    """Passes traffic on to the relay, and appends every byte of both directions to a file."""
    with socket.create_connection(("127.0.0.1", port)) as relay, open(path, "ab", buffering=0) as log:
        while True:
            source = select.select([client, relay], [], [])[0][0]
            data = source.recv(1 << 20)
            if not data:
                return
            log.write(data)
            (relay if source is client else client).sendall(data)


def transcribe(client: socket.socket, port: int, path: str) -> None:
    """Passes one request on at a time, and appends its route, status and two sizes to a file, then both bodies."""
    reader = client.makefile("rb")
    while line := reader.readline():
        route, headers = line.split()[1].decode(), http.client.parse_headers(reader)
        body = reader.read(int(headers["Content-Length"]))
        with TURN, open(path, "ab") as log:
            relay = http.client.HTTPConnection("127.0.0.1", port)
            relay.request("POST", route, body, dict(headers))
            reply = relay.getresponse()
            answer = reply.read()
            log.write(f"{route} {reply.status} {len(body)} {len(answer)}\n".encode() + body + answer)
        client.sendall(f"HTTP/1.1 {reply.status} {reply.reason}\r\nContent-Type: {reply.headers['Content-Type']}\r\n"
                       f"Content-Length: {len(answer)}\r\n\r\n".encode() + answer)


def hold(client: socket.socket, port: int, route: str, path: str) -> None:
    """Passes traffic on, but for the relay's first reply on a route. It creates a file in that reply's place."""
    is_held = False
    with socket.create_connection(("127.0.0.1", port)) as relay:
        while True:
            source = select.select([client, relay], [], [])[0][0]
            data = source.recv(1 << 20)
            if not data:
                return
            if source is client:
                is_held |= data.startswith(b"POST ") and route.encode() in data.split()[1] and not os.path.exists(path)
                relay.sendall(data)
            elif is_held:
                open(path, "a").close()
            else:
                client.sendall(data)


def serve(client: socket.socket, mode: str) -> None:
    if mode == "transcribe":
        return transcribe(client, int(sys.argv[2]), sys.argv[3])
    if mode == "hold":
        return hold(client, int(sys.argv[2]), sys.argv[3], sys.argv[4])
    if mode == "record":
        return record(client, int(sys.argv[2]), sys.argv[3])
    client.recv(65536)
    if mode == "portal":
        page = b"<html><body>Sign in to use this network</body></html>"
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(page) + page)
    elif mode == "endless":
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: application/vnd.notewrap\r\n\r\n")
        for _ in range(1 << 16):
            client.sendall(bytes(1 << 16))
    while client.recv(65536):
        pass


def serve_quietly(client: socket.socket) -> None:
    with client:
        try:
            serve(client, sys.argv[1])
        except OSError:
            pass


def main() -> None:
    port = int(sys.argv[2]) if len(sys.argv) == 3 else 0
    with socket.create_server(("127.0.0.1", port)) as listener:
        print(listener.getsockname()[1], flush=True)
        while True:
            threading.Thread(target=serve_quietly, args=(listener.accept()[0],), daemon=True).start()


if __name__ == "__main__":
    main()
