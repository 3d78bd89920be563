"""Values as JSON. What JSON would blur is an object with one key, which names the type. Mirrors wire.ts."""

import base64
import datetime
import math
import os
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Any

LARGEST_EXACT_INT = 2**53 - 1


def encode(value: Any) -> Any:
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) <= LARGEST_EXACT_INT else {"int": format(value, "x")}
    if isinstance(value, float):
        return {"float": repr(float(value)).replace("inf", "Infinity") if not math.isnan(value) else "NaN"}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, Mapping):
        tag = "ordered" if isinstance(value, OrderedDict) else "dict"
        return {tag: [[encode(key), encode(member)] for key, member in value.items()]}
    if isinstance(value, Iterable):
        return [encode(item) for item in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (os.PathLike, BaseException)):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be passed out of Python")


def _as_key(value: Any) -> Any:
    return tuple(_as_key(item) for item in value) if isinstance(value, (list, tuple)) else value


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, body),) = data.items()
    if tag == "int":
        return int(body, 16)
    if tag == "float":
        return float(body)
    if tag == "bytes":
        return base64.b64decode(body)
    if tag == "tuple":
        return tuple(decode(body))
    entries = ((_as_key(decode(key)), decode(member)) for key, member in body)
    return OrderedDict(entries) if tag == "ordered" else dict(entries)
