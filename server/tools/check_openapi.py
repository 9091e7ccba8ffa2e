"""Checks an OpenAPI description against a relay of its own on loopback, with schemathesis and a member's token."""

import hashlib
import socket
import sys
import tempfile
from pathlib import Path

import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis.configuration import set_hypothesis_home_dir
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from servers import Relay, SQLite
from wire import CHANGE, Account, sized

# A schema cannot say which bytes are a valid message, so the check that valid input is accepted is left out.
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]

MEDIA_TYPE = "application/vnd.notewrap"
schemathesis.serializer.alias(MEDIA_TYPE, "application/octet-stream")


class CheckedAccount(Account):
    """Random bytes reach only the refusals. This account's messages are valid, and the answers are checked too."""

    def __init__(self, schema: schemathesis.BaseSchema, url: str, connection: socket.socket, index: int) -> None:
        self.schema, self.url, self.member, self.statuses = schema, url, {}, {}
        super().__init__(connection, index, 1)
        self.member = dict([self.tokens[0].split(": ")])

    def check(self, case: schemathesis.Case, headers: dict[str, str]) -> bytes:
        response = case.call_and_validate(base_url=self.url, headers=headers, checks=CHECKS)
        self.statuses.setdefault(case.operation.label, set()).add(response.status_code)
        return response.content

    def call(self, path: str, body: bytes) -> bytes:
        return self.check(self.schema[path]["POST"].Case(body=body, media_type=MEDIA_TYPE), self.member)

    def use_every_route(self) -> None:
        blob, names = b"a blob", b"\1" + hashlib.sha256(b"a blob").digest()
        append = self.append().partition(b"\r\n\r\n")[2]
        for path, body in [
            ("/v1/blobs/upload", b"\1" + sized(blob)),
            ("/v1/blobs/missing", names),
            ("/v1/blobs/download", names),
            ("/v1/log/append", append),
            ("/v1/log/append", append),
            ("/v1/log/refill", self.append().partition(b"\r\n\r\n")[2]),
            ("/v1/log/append-deletion", self.entry(CHANGE, b"a deletion", self.devices[0])),
            ("/v1/usage", sized(self.name)),
            ("/v1/pairing/offer", bytes(33)),
            ("/v1/pairing/answer", bytes(64) + sized(bytes(456))),
            ("/v1/log/read", b"\0\0" + self.keyring + b"\0"),
            ("/v1/log/read", bytes(257)),
        ]:
            self.call(path, body)


def check(relay: Relay, description: str) -> None:
    schema, connection = schemathesis.openapi.from_path(description), relay.connect()
    url = f"http://127.0.0.1:{connection.getpeername()[1]}"
    account, doomed = (CheckedAccount(schema, url, connection, index) for index in range(2))
    account.use_every_route()
    doomed.statuses = account.statuses
    doomed.call("/v1/account/delete", doomed.deletion())
    for result in schema.get_all_operations():
        operation = result.ok()

        @settings(max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def conforms(case: schemathesis.Case) -> None:
            for headers in ({}, account.member):
                account.check(case, headers)

        conforms()
        print(operation.label, *sorted(account.statuses[operation.label]))
        if 200 not in account.statuses[operation.label]:
            sys.exit(f"error: {operation.label} never succeeded. Add a valid request to use_every_route.")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("usage: check_openapi.py NOTEWRAP-RELAY OPENAPI.YAML")
    with tempfile.TemporaryDirectory() as folder, Relay(sys.argv[1], Path(folder), SQLite(Path(folder))) as relay:
        set_hypothesis_home_dir(folder)
        check(relay, sys.argv[2])


if __name__ == "__main__":
    main()
