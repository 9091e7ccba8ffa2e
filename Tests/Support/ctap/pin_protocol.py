"""PIN/UV auth protocols 1 and 2: how PINs, tokens and salts cross the wire."""

import hashlib
import hmac
import os

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from .cbor import Map
from .status import Status, require

ES256 = -7
ECDH_ES_HKDF_256 = -25


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def cose_key(key: ec.EllipticCurvePrivateKey, algorithm: int) -> Map:
    point = key.public_key().public_numbers()
    return {1: 2, 3: algorithm, -1: 1, -2: point.x.to_bytes(32, "big"), -3: point.y.to_bytes(32, "big")}


def verify(protocol: int, key: bytes, message: bytes, tag: bytes) -> None:
    expected = hmac.digest(key, message, "sha256")[:16 if protocol == 1 else 32]
    require(hmac.compare_digest(expected, tag), Status.PIN_AUTH_INVALID)


class SharedSecret:
    def __init__(self, protocol: int, own: ec.EllipticCurvePrivateKey, peer: Map) -> None:
        point = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\x04" + peer[-2] + peer[-3])
        shared = own.exchange(ec.ECDH(), point)
        self.protocol = protocol
        if protocol == 1:
            self.hmac_key = self.aes_key = hashlib.sha256(shared).digest()
        else:
            self.hmac_key = HKDF(hashes.SHA256(), 32, bytes(32), b"CTAP2 HMAC key").derive(shared)
            self.aes_key = HKDF(hashes.SHA256(), 32, bytes(32), b"CTAP2 AES key").derive(shared)

    def encrypt(self, plaintext: bytes) -> bytes:
        iv = b"" if self.protocol == 1 else os.urandom(16)
        cipher = Cipher(algorithms.AES(self.aes_key), modes.CBC(iv or bytes(16))).encryptor()
        return iv + cipher.update(plaintext) + cipher.finalize()

    def decrypt(self, data: bytes) -> bytes:
        iv, ciphertext = (bytes(16), data) if self.protocol == 1 else (data[:16], data[16:])
        cipher = Cipher(algorithms.AES(self.aes_key), modes.CBC(iv)).decryptor()
        return cipher.update(ciphertext) + cipher.finalize()
