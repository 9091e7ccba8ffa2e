"""The subset of CBOR that CTAP2 uses, in its canonical form."""

from typing import Any

from .status import Refused, Status, require

MAX_DEPTH = 4
Map = dict[Any, Any]


def encode(value: Any) -> bytes:
    if isinstance(value, bool):
        return b"\xf5" if value else b"\xf4"
    if isinstance(value, int):
        return _head(0, value) if value >= 0 else _head(1, -1 - value)
    if isinstance(value, bytes):
        return _head(2, len(value)) + value
    if isinstance(value, str):
        return _head(3, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return _head(4, len(value)) + b"".join(map(encode, value))
    return _head(5, len(value)) + b"".join(sorted(encode(key) + encode(item) for key, item in value.items()))


def decode(data: bytes) -> Any:
    """Refuses whatever is not canonical, as a strict key does."""
    value, _ = _item(data, 0, 0)
    require(encode(value) == data, Status.INVALID_CBOR)
    return value


def _head(major: int, number: int) -> bytes:
    if number < 24:
        return bytes([major << 5 | number])
    exponent = next(exponent for exponent in range(4) if number < 1 << (8 << exponent))
    return bytes([major << 5 | 24 + exponent]) + number.to_bytes(1 << exponent, "big")


def _item(data: bytes, at: int, depth: int) -> tuple[Any, int]:
    require(at < len(data) and depth <= MAX_DEPTH, Status.INVALID_CBOR)
    if data[at] in (0xF4, 0xF5):
        return data[at] == 0xF5, at + 1
    major, number = divmod(data[at], 32)
    at += 1
    require(number < 28, Status.INVALID_CBOR)
    if number >= 24:
        size = 1 << number - 24
        number, at = int.from_bytes(data[at:at + size], "big"), at + size
    if major in (0, 1):
        return -1 - number if major else number, at
    if major in (2, 3):
        content = data[at:at + number]
        return content if major == 2 else content.decode(), at + number
    if major in (4, 5):
        items = []
        for _ in range(number if major == 4 else number * 2):
            item, at = _item(data, at, depth + 1)
            items.append(item)
        return items if major == 4 else dict(zip(items[::2], items[1::2])), at
    raise Refused(Status.INVALID_CBOR)
