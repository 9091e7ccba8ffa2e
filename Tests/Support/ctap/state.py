"""What a key remembers while it lies in a drawer."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

PIN_TRIES = 8


@dataclass
class Credential:
    """Bytes are kept as hex."""

    id: str
    rp_id: str
    user_id: str
    user_name: str
    private_key: int
    discoverable: bool
    protection: int
    secret_with_uv: str | None
    secret_without_uv: str | None


@dataclass
class State:
    path: Path
    pin_hash: str | None = None
    pin_tries: int = PIN_TRIES
    counter: int = 0
    credentials: list[Credential] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "State":
        if not path.exists():
            return cls(path)
        stored = json.loads(path.read_text())
        stored["credentials"] = [Credential(**credential) for credential in stored["credentials"]]
        return cls(path, **stored)

    def save(self) -> None:
        stored = asdict(self)
        del stored["path"]
        temporary = self.path.with_name(self.path.name + ".new")
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump(stored, file, indent=1)
        temporary.replace(self.path)

    def set_pin(self, pin: bytes) -> None:
        self.pin_hash = hashlib.sha256(pin).digest()[:16].hex()
        self.save()
