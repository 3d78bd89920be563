from contextlib import suppress
from typing import Any, Optional


def to_bytes(s: Any, encoding: Optional[str] = None, errors: str = "strict") -> bytes:
    if isinstance(s, (bytes, bytearray)):
        return bytes(s)
    if isinstance(s, str):
        return s.encode(encoding or "utf-8", errors)
    raise TypeError(f"expected text or bytes, not {type(s).__name__}")


def to_str(s: Any, encoding: Optional[str] = None, errors: str = "strict") -> str:
    return s if isinstance(s, str) else to_bytes(s).decode(encoding or "utf-8", errors)


to_unicode = to_str


def to_num(text: Any) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def is_quoted(value: Any) -> str:
    """The quote that surrounds the text, or an empty string."""
    return next((mark for mark in "'\"" if isinstance(value, str) and value[:1] == value[-1:] == mark), "")


def dequote(value: Any) -> Any:
    return value[1:-1] if is_quoted(value) else value
