"""As much of Notewrap's messages as a benchmark needs. Entries are properly signed, and hold noise for ciphertext."""

import base64
import hashlib
import os
import socket

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

GENESIS, KEYRING, CHANGE = range(3)
ZERO = bytes(32)


def number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def first_sized(data: bytes) -> bytes:
    return data[1:][:data[0]] if data[0] < 0x80 else data[2:][:data[0] & 0x7F | data[1] << 7]


def labelled(label: str, *fields: bytes) -> bytes:
    return b"".join(map(sized, (b"notewrap/1/" + label.encode(), *fields)))


def public(key: Ed25519PrivateKey) -> bytes:
    return key.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)


def request(path: str, body: bytes, header: str) -> bytes:
    return f"POST {path} HTTP/1.1\r\nHost: relay\r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def reply(connection: socket.socket) -> bytes:
    received = b""
    while part := connection.recv(65536):
        received += part
        head, gap, body = received.partition(b"\r\n\r\n")
        if gap and len(body) >= int(head.split(b"Content-Length: ")[1].split()[0]):
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"the relay refused a request: {body!r}")
            return body
    raise RuntimeError("the relay hung up")


class Account:
    """Signs up from an address of its own, as a proxy would report it, and logs each device in."""

    def __init__(self, connection: socket.socket, index: int, devices: int) -> None:
        self.connection, self.name = connection, f"user{index}".encode()
        self.origin = f"X-Forwarded-For: 10.0.{index >> 8}.{index & 255}"
        self.sequence, self.head, self.keyring = 0, ZERO, ZERO
        password, *self.devices = [Ed25519PrivateKey.generate() for _ in range(1 + devices)]

        genesis = self.entry(GENESIS, b"", password)
        self.password, self.vault = password, self.head
        members = [b"\1" + public(password) + ZERO + password.sign(labelled("enrolment", self.head))]
        members += [b"\0" + public(device) + ZERO for device in self.devices]
        costs = b"".join(map(number, (65536, 3, 4, 600000)))
        body = b"\1" + os.urandom(32 + 16) + costs + number(len(members)) + b"".join(members) + sized(os.urandom(1024))
        keyring = self.entry(KEYRING, body, password)
        self.call("/v1/signup", sized(self.name) + b"\0" + genesis + keyring + b"\0" + public(self.devices[0]) + b"\0")
        self.tokens = [self.log_in(device) for device in self.devices]

    def call(self, path: str, body: bytes) -> bytes:
        self.connection.sendall(request(path, body, self.origin))
        return reply(self.connection)

    def log_in(self, key: Ed25519PrivateKey) -> str:
        nonce = first_sized(self.call("/v1/login/challenge", sized(self.name)))
        signature = key.sign(labelled("login", self.name, nonce, b""))
        token = first_sized(self.call("/v1/login", sized(self.name) + public(key) + sized(nonce) + b"\0" + signature))
        return "Authorization: Bearer " + base64.urlsafe_b64encode(token).decode().rstrip("=")

    def entry(self, kind: int, body: bytes, key: Ed25519PrivateKey) -> bytes:
        fields = bytes([1, kind]) + number(self.sequence) + self.head + self.keyring + public(key)
        fields += os.urandom(16) + hashlib.sha256(body).digest() + b"\0"
        header = fields + key.sign(labelled("header", fields))
        self.sequence, self.head = self.sequence + 1, hashlib.sha256(labelled("header-hash", header)).digest()
        if kind != CHANGE:
            self.keyring = self.head
        return header + b"\1" + sized(body)

    def append(self) -> bytes:
        entry = self.entry(CHANGE, os.urandom(1024), self.devices[0])
        return request("/v1/log/append", b"\1" + entry + b"\0\0", self.tokens[0])

    def deletion(self) -> bytes:
        nonce = first_sized(self.call("/v1/login/challenge", sized(self.name)))
        signature = self.password.sign(labelled("delete-account", self.name, self.vault, nonce, b""))
        return public(self.password) + sized(nonce) + b"\0" + signature

    def poll(self, token: str, seconds: int) -> bytes:
        return request("/v1/log/read", number(self.sequence) + b"\0" + self.keyring + number(seconds), token)
