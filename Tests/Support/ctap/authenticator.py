"""The CTAP2 commands."""

import hashlib
import hmac
import os
from collections.abc import Callable
from dataclasses import replace

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from . import cbor
from .cbor import Map
from .model import Model
from .pin_protocol import ES256, cose_key, new_key, verify
from .state import Credential, State
from .status import Refused, Status, require
from .verification import MAY_ASSERT, MAY_CREATE, MAY_MANAGE, Verification

PRESENT, VERIFIED, ATTESTED, EXTENDED = 0x01, 0x04, 0x40, 0x80
UV_OPTIONAL, UV_OPTIONAL_WITH_ID = 1, 2
LIST_FIRST, LIST_NEXT = 4, 5
AAGUID = bytes(16)
MAX_MESSAGE_SIZE = 1200
MAX_ID_SIZE = 128

# Returns once the key is touched, and raises Refused if the request is cancelled first.
Touch = Callable[[], None]


class Authenticator:
    def __init__(self, model: Model, state: State) -> None:
        self.model = model
        self.state = state
        self.verification = Verification(model, state)
        self.further_assertions: list[Map] = []
        self.further_listed: list[Map] = []

    def handle(self, message: bytes, touch: Touch) -> bytes:
        commands: dict[bytes, tuple[str, Callable[[Map], Map]]] = {
            b"\x01": ("makeCredential", lambda request: self._make_credential(request, touch)),
            b"\x02": ("getAssertion", lambda request: self._get_assertion(request, touch)),
            b"\x04": ("getInfo", lambda _: self._get_info()),
            b"\x06": ("clientPIN", self.verification.client_pin),
            b"\x08": ("getNextAssertion", lambda _: self._get_next_assertion()),
        }
        if not self.model.ctap20:
            # The second number is that of the command's preview, which libfido2 long used for every key.
            commands |= dict.fromkeys([b"\x0a", b"\x41"], ("credentialManagement", self._list_credentials))
        if message[:1] not in commands:
            return bytes([Status.INVALID_COMMAND])
        name, command = commands[message[:1]]
        if name != "getNextAssertion":
            self.further_assertions = []
        status, body = Status.OK, b""
        try:
            require(len(message) <= MAX_MESSAGE_SIZE, Status.REQUEST_TOO_LARGE)
            body = cbor.encode(command(cbor.decode(message[1:]) if message[1:] else {}))
        except Refused as refusal:
            status = refusal.status
        except LookupError:
            status = Status.MISSING_PARAMETER
        except (AttributeError, TypeError, ValueError):
            status = Status.INVALID_PARAMETER
        print(name, status.name, flush=True)
        return bytes([status]) + body

    def _get_info(self) -> Map:
        options = {"rk": True, "up": True, "clientPin": self.state.pin_hash is not None}
        if self.model.built_in_uv:
            options["uv"] = True
        extensions = [] if self.model.no_hmac_secret else ["hmac-secret"]
        info = {1: ["FIDO_2_0"], 2: extensions, 3: AAGUID, 4: options, 5: MAX_MESSAGE_SIZE, 6: self.model.pin_protocols}
        if not self.model.ctap20:
            options |= {"pinUvAuthToken": True, "credMgmt": True, "credentialMgmtPreview": True}
            extensions.append("credProtect")
            info |= {1: ["FIDO_2_0", "FIDO_2_1"], 7: self.model.max_list, 8: MAX_ID_SIZE}
        return info

    def _make_credential(self, request: Map, touch: Touch) -> Map:
        client_data_hash, rp_id, user = request[1], request[2]["id"], request[3]
        extensions, options = request.get(6, {}), request.get(7, {})
        has_pin = self.state.pin_hash is not None
        if request.get(8) == b"":
            # This is how a platform lets the user choose among several keys.
            touch()
            raise Refused(Status.PIN_INVALID if has_pin else Status.PIN_NOT_SET)
        require(any(choice["alg"] == ES256 for choice in request[4]), Status.UNSUPPORTED_ALGORITHM)
        require(1 <= len(user["id"]) <= 64, Status.INVALID_LENGTH)
        verified = self.verification.is_verified(
            request.get(8), request.get(9), options, client_data_hash, rp_id, MAY_CREATE)
        require(verified or not has_pin, Status.PIN_REQUIRED)
        excluded = self._listed(request.get(5, []), rp_id, verified)
        touch()
        self.verification.spend_token()
        require(not excluded, Status.CREDENTIAL_EXCLUDED)

        outputs = {name: extensions[name] for name in self._get_info()[2] if extensions.get(name)}
        has_secret = "hmac-secret" in outputs
        key = new_key()
        credential = Credential(
            id=os.urandom(48).hex(), rp_id=rp_id, user_id=user["id"].hex(), user_name=user.get("name", ""),
            private_key=key.private_numbers().private_value, discoverable=options.get("rk", False),
            protection=outputs.get("credProtect", UV_OPTIONAL),
            secret_with_uv=(self.model.cred_random or os.urandom(32)).hex() if has_secret else None,
            secret_without_uv=os.urandom(32).hex() if has_secret else None)
        self._store(credential)
        identifier = bytes.fromhex(credential.id)
        attested = AAGUID + len(identifier).to_bytes(2, "big") + identifier + cbor.encode(cose_key(key, ES256))
        data = self._authenticator_data(rp_id, PRESENT | ATTESTED | VERIFIED * verified, attested, outputs)
        return {1: "packed", 2: data, 3: {"alg": ES256, "sig": _sign(credential, data + client_data_hash)}}

    def _store(self, new: Credential) -> None:
        kept = self.state.credentials
        if new.discoverable:
            kept = [old for old in kept if (old.discoverable, old.rp_id, old.user_id) != (True, new.rp_id, new.user_id)]
            require(sum(old.discoverable for old in kept) < self.model.capacity, Status.KEY_STORE_FULL)
        self.state.credentials = [new] + kept

    def _get_assertion(self, request: Map, touch: Touch) -> Map:
        rp_id, client_data_hash, allowed, options = request[1], request[2], request.get(3), request.get(5, {})
        verified = self.verification.is_verified(
            request.get(6), request.get(7), options, client_data_hash, rp_id, MAY_ASSERT)
        if allowed is not None:
            found = self._listed(allowed, rp_id, verified)[:1]
        else:
            found = [
                credential for credential in self.state.credentials
                if credential.rp_id == rp_id and credential.discoverable
                and (verified or credential.protection == UV_OPTIONAL)]
        require(found, Status.NO_CREDENTIALS)
        present = options.get("up", True)
        if present:
            touch()
            self.verification.spend_token()
        flags = PRESENT * present | VERIFIED * (verified and not self.model.withhold_uv)
        first = self._assertion(found[0], request, flags)
        if len(found) == 1 and 4 in first:
            # With nothing to choose between, a key gives the user's ID alone.
            first[4].pop("name", None)
        self.further_assertions = [self._assertion(self._as_listed(later), request, flags) for later in found[1:]]
        if self.model.ctap20 and allowed is not None and len(allowed) == 1:
            # CTAP 2.0 lets a key leave out an ID that the platform knows.
            del first[1]
        return first | ({5: len(found)} if len(found) > 1 else {})

    def _list_credentials(self, request: Map) -> Map:
        if request[1] == LIST_NEXT:
            require(self.further_listed, Status.NOT_ALLOWED)
            return self.further_listed.pop(0)
        require(request[1] == LIST_FIRST, Status.INVALID_SUBCOMMAND)
        found = [
            credential for credential in self.state.credentials
            if credential.discoverable and hashlib.sha256(credential.rp_id.encode()).digest() == request[2][1]]
        require(found, Status.NO_CREDENTIALS)
        signed = bytes([LIST_FIRST]) + cbor.encode(request[2])
        self.verification.is_verified(request[4], request[3], {}, signed, found[0].rp_id, MAY_MANAGE)
        first, *self.further_listed = [
            {
                6: {"id": bytes.fromhex(credential.user_id), "name": credential.user_name},
                7: {"id": bytes.fromhex(credential.id), "type": "public-key"},
                8: cose_key(ec.derive_private_key(credential.private_key, ec.SECP256R1()), ES256)}
            for credential in found]
        return first | {9: len(found)}

    def _as_listed(self, credential: Credential) -> Credential:
        """A Solo 1 derives the secret in getNextAssertion from memory that no longer holds that credential."""
        if self.model.next_secrets == "right":
            return credential
        secret = os.urandom(32).hex() if self.model.next_secrets == "wrong" else None
        return replace(credential, secret_with_uv=secret, secret_without_uv=secret)

    def _get_next_assertion(self) -> Map:
        require(self.further_assertions, Status.NOT_ALLOWED)
        return self.further_assertions.pop(0)

    def _assertion(self, credential: Credential, request: Map, flags: int) -> Map:
        outputs = {}
        inputs = request.get(4, {}).get("hmac-secret")
        secret = credential.secret_with_uv if flags & VERIFIED else credential.secret_without_uv
        if inputs and secret and not self.model.withhold_hmac_secret:
            require(flags & PRESENT, Status.INVALID_OPTION)
            outputs["hmac-secret"] = self._hmac_secret(inputs, bytes.fromhex(secret))
        data = self._authenticator_data(credential.rp_id, flags, b"", outputs)
        answer: Map = {
            1: {"id": bytes.fromhex(credential.id), "type": "public-key"}, 2: data,
            3: _sign(credential, data + request[2])}
        if credential.discoverable:
            name = {"name": credential.user_name} if flags & VERIFIED else {}
            answer[4] = {"id": bytes.fromhex(credential.user_id)} | name
        return answer

    def _hmac_secret(self, inputs: Map, key: bytes) -> bytes:
        shared = self.verification.shared_secret(inputs.get(4, 1), inputs[1])
        verify(shared.protocol, shared.hmac_key, inputs[2], inputs[3])
        salts = shared.decrypt(inputs[2])
        require(len(salts) in (32, 64), Status.INVALID_LENGTH)
        outputs = [hmac.digest(key, salts[at:at + 32], "sha256") for at in range(0, len(salts), 32)]
        return shared.encrypt(b"".join(outputs))

    def _listed(self, descriptors: list[Map], rp_id: str, verified: bool) -> list[Credential]:
        require(len(descriptors) <= self.model.max_list, Status.LIMIT_EXCEEDED)
        require(all(len(descriptor["id"]) <= MAX_ID_SIZE for descriptor in descriptors), Status.LIMIT_EXCEEDED)
        ids = {descriptor["id"].hex() for descriptor in descriptors}
        return [
            credential for credential in self.state.credentials
            if credential.rp_id == rp_id and credential.id in ids
            and (verified or credential.protection <= UV_OPTIONAL_WITH_ID)]

    def _authenticator_data(self, rp_id: str, flags: int, attested: bytes, extensions: Map) -> bytes:
        self.state.counter += 1
        self.state.save()
        head = hashlib.sha256(rp_id.encode()).digest() + bytes([flags | EXTENDED * bool(extensions)])
        tail = cbor.encode(extensions) if extensions else b""
        return head + self.state.counter.to_bytes(4, "big") + attested + tail


def _sign(credential: Credential, message: bytes) -> bytes:
    return ec.derive_private_key(credential.private_key, ec.SECP256R1()).sign(message, ec.ECDSA(hashes.SHA256()))
