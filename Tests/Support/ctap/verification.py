"""authenticatorClientPIN, and the tokens that it hands out."""

import hmac
import os
from dataclasses import dataclass

from .cbor import Map
from .model import Model
from .pin_protocol import ECDH_ES_HKDF_256, SharedSecret, cose_key, new_key, verify
from .state import PIN_TRIES, State
from .status import Refused, Status, require

MAY_CREATE, MAY_ASSERT, MAY_MANAGE = 1, 2, 4
GET_RETRIES, GET_KEY_AGREEMENT, GET_PIN_TOKEN, GET_TOKEN_USING_UV, GET_TOKEN_USING_PIN = 1, 2, 5, 6, 9
MISSES_PER_POWER_CYCLE = 3


@dataclass
class Token:
    value: bytes
    protocol: int
    permissions: int
    rp_id: str | None


class Verification:
    def __init__(self, model: Model, state: State) -> None:
        self.model = model
        self.state = state
        self.agreement_key = new_key()
        self.token: Token | None = None
        self.misses = 0

    def shared_secret(self, protocol: int, peer: Map) -> SharedSecret:
        require(protocol in self.model.pin_protocols, Status.INVALID_PARAMETER)
        return SharedSecret(protocol, self.agreement_key, peer)

    def client_pin(self, request: Map) -> Map:
        command = request[2]
        if command == GET_RETRIES:
            return {3: self.state.pin_tries}
        if command == GET_KEY_AGREEMENT:
            return {1: cose_key(self.agreement_key, ECDH_ES_HKDF_256)}
        if command == GET_PIN_TOKEN:
            permissions, rp_id = MAY_CREATE | MAY_ASSERT, None
        else:
            known = command in (GET_TOKEN_USING_UV, GET_TOKEN_USING_PIN) and not self.model.ctap20
            require(known, Status.INVALID_SUBCOMMAND)
            permissions, rp_id = request[9], request[10]
        secret = self.shared_secret(request[1], request[3])
        if command == GET_TOKEN_USING_UV:
            self._check_finger()
        else:
            self._check_pin(secret.decrypt(request[6]))
        self.token = Token(os.urandom(32), secret.protocol, permissions, rp_id)
        return {2: secret.encrypt(self.token.value)}

    def is_verified(
        self, tag: bytes | None, protocol: int | None, options: Map, client_data_hash: bytes, rp_id: str, needs: int
    ) -> bool:
        """Whether a request comes from a verified user. A proof that is offered and wrong is refused."""
        if tag is None:
            if options.get("uv"):
                self._check_finger()
            return bool(options.get("uv"))
        token = self.token
        if token is None or token.protocol != protocol:
            raise Refused(Status.PIN_AUTH_INVALID)
        verify(token.protocol, token.value, client_data_hash, tag)
        require(token.permissions & needs and token.rp_id in (None, rp_id), Status.PIN_AUTH_INVALID)
        return True

    def spend_token(self) -> None:
        """Since CTAP 2.1, a token is good for one touch."""
        if not self.model.ctap20:
            self.token = None

    def _check_finger(self) -> None:
        require(self.model.built_in_uv, Status.INVALID_OPTION)
        mismatch = Status.OPERATION_DENIED if self.model.ctap20 else Status.UV_INVALID
        require(self.model.built_in_uv == "match", mismatch)

    def _check_pin(self, pin_hash: bytes) -> None:
        if self.state.pin_hash is None:
            raise Refused(Status.PIN_NOT_SET)
        self._check_not_blocked()
        matches = hmac.compare_digest(pin_hash.hex(), self.state.pin_hash)
        self.state.pin_tries = PIN_TRIES if matches else self.state.pin_tries - 1
        self.misses = 0 if matches else self.misses + 1
        self.state.save()
        if not matches:
            self.agreement_key = new_key()
            self._check_not_blocked()
            raise Refused(Status.PIN_INVALID)

    def _check_not_blocked(self) -> None:
        require(self.state.pin_tries > 0, Status.PIN_BLOCKED)
        require(self.misses < MISSES_PER_POWER_CYCLE, Status.PIN_AUTH_BLOCKED)
