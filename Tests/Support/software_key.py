#!/usr/bin/python3
"""A FIDO2 security key in software, for tests and demonstrations. Its secrets lie unprotected in the state file.

It listens on a SOCK_SEQPACKET socket that carries 64-byte CTAPHID reports, prints "ready" once it does, and then
prints one line for each request. Stopping and starting it is like unplugging a key and plugging it in again.
"""

import argparse
import signal
import sys
from pathlib import Path

from ctap.authenticator import Authenticator
from ctap.hid import serve
from ctap.model import Model
from ctap.state import State


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--socket", type=Path, required=True, help="where to listen")
    add("--state", type=Path, required=True, help="the key's memory; created if missing")
    pin = parser.add_mutually_exclusive_group()
    pin.add_argument("--pin-file", type=Path, help="sets the PIN of a key that has none yet")
    pin.add_argument("--no-pin", action="store_true", help="a key on which no PIN is set")
    add("--built-in-uv", choices=["match", "mismatch"], nargs="?", const="match", help="has a fingerprint reader")
    add("--no-hmac-secret", action="store_true", help="lacks the hmac-secret extension")
    add("--withhold-hmac-secret", action="store_true", help="lists hmac-secret, but gives no output")
    add("--withhold-uv", action="store_true", help="answers as if the user had not been verified")
    add("--never-touched", action="store_true", help="waits for a touch until the request is cancelled")
    add("--touch-denied", action="store_true", help="reports a missed touch as OPERATION_DENIED, as CanoKey does")
    add("--next-secrets", choices=["right", "wrong", "missing"], default="right",
        help="the hmac-secret outputs of getNextAssertion; a Solo 1's are wrong, or with older firmware missing")
    add("--ignore-cancel", action="store_true", help="takes no notice of CTAPHID_CANCEL")
    add("--ctap20", action="store_true", help="an older key: PIN protocol 1, no permissions, credProtect or listing")
    add("--max-list", type=int, default=8, help="the longest allow or exclude list that it takes")
    add("--capacity", type=int, default=25, help="how many discoverable credentials it holds")
    add("--cred-random", type=bytes.fromhex, help="the hmac-secret key of new credentials in hex, for test vectors")
    return parser.parse_args()


def main() -> None:
    options = vars(parse_arguments())
    socket_path, pin_file, no_pin = options.pop("socket"), options.pop("pin_file"), options.pop("no_pin")
    state = State.load(options.pop("state"))
    if no_pin and state.pin_hash is not None:
        sys.exit("error: this key has a PIN already; use a new state file with --no-pin")
    if pin_file is not None and state.pin_hash is None:
        pin = pin_file.read_bytes().removeprefix(b"\xef\xbb\xbf").removesuffix(b"\n").removesuffix(b"\r")
        if not 4 <= len(pin) <= 63:
            sys.exit("error: a PIN has 4 to 63 bytes")
        state.set_pin(pin)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    serve(socket_path, Authenticator(Model(**options), state))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
