"""Checks an OpenAPI description against a relay of its own on loopback, with schemathesis and a member's token."""

import sys
import tempfile
from pathlib import Path

import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis.configuration import set_hypothesis_home_dir
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from bench import Relay
from wire import Account

# A schema cannot say which bytes are a valid message, so the check that valid input is accepted is left out.
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]

schemathesis.serializer.alias("application/vnd.notewrap", "application/octet-stream")


def check(relay: Relay, description: str) -> None:
    connection = relay.connect()
    url = f"http://127.0.0.1:{connection.getpeername()[1]}"
    member = dict([Account(connection, 0, 1).tokens[0].split(": ")])
    for result in schemathesis.openapi.from_path(description).get_all_operations():
        operation, statuses = result.ok(), set()

        @settings(max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def conforms(case: schemathesis.Case) -> None:
            for headers in ({}, member):
                statuses.add(case.call_and_validate(base_url=url, headers=headers, checks=CHECKS).status_code)

        conforms()
        print(operation.label, *sorted(statuses))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("usage: check_openapi.py NOTEWRAP-RELAY OPENAPI.YAML")
    with tempfile.TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        relay = Relay(sys.argv[1], Path(folder))
        try:
            check(relay, sys.argv[2])
        finally:
            relay.process.terminate()
            relay.process.wait()


if __name__ == "__main__":
    main()
