"""What kind of key to be. The options of software_key.py describe each field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    built_in_uv: str | None
    no_hmac_secret: bool
    withhold_hmac_secret: bool
    withhold_uv: bool
    never_touched: bool
    touch_denied: bool
    ignore_cancel: bool
    next_secrets: str
    ctap20: bool
    max_list: int
    capacity: int
    cred_random: bytes | None

    @property
    def pin_protocols(self) -> list[int]:
        return [1] if self.ctap20 else [2, 1]
