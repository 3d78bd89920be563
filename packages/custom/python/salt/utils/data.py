from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Callable, Dict, List, Optional

from .stringutils import to_bytes, to_num, to_str

_MISSING = object()


def _convert_texts(data: Any, convert: Callable[[Any], Any], keep: bool, preserve_tuples: bool) -> Any:
    def walk(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {walk(key) if isinstance(key, (str, bytes)) else key: walk(each) for key, each in value.items()}
        if isinstance(value, (list, tuple)):
            return (tuple if preserve_tuples and isinstance(value, tuple) else list)(map(walk, value))
        try:
            return convert(value) if isinstance(value, (str, bytes, bytearray)) else value
        except UnicodeError:
            if keep:
                return value
            raise

    return walk(data)


def decode(
    data: Any, encoding: Optional[str] = None, errors: str = "strict", keep: bool = False, **options: bool
) -> Any:
    return _convert_texts(data, lambda s: to_str(s, encoding, errors), keep, options.get("preserve_tuples", False))


def encode(
    data: Any, encoding: Optional[str] = None, errors: str = "strict", keep: bool = False, **options: bool
) -> Any:
    return _convert_texts(data, lambda s: to_bytes(s, encoding, errors), keep, options.get("preserve_tuples", False))


decode_dict = decode_list = decode
encode_dict = encode_list = encode


def is_true(value: Any = None) -> bool:
    if isinstance(value, str):
        value = to_num(value)
    if isinstance(value, (int, float)):
        return value >= 1
    return value.lower() == "true" if isinstance(value, str) else bool(value)


def _member(container: Any, key: Any) -> Any:
    spellings = (key, to_num(key)) if isinstance(key, str) else (key,)
    is_list = isinstance(container, (list, tuple))
    for candidate in container if is_list else [container]:
        for spelling in spellings:
            if isinstance(candidate, Mapping) and spelling in candidate:
                return candidate[spelling]
    if is_list:
        with suppress(ValueError, IndexError):
            return container[int(key)]
    return _MISSING


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    for step in key if isinstance(key, (list, tuple)) else str(key).split(delimiter):
        data = _member(data, step)
        if data is _MISSING:
            return default
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(old: Any = None, new: Any = None) -> Dict[Any, Dict[str, Any]]:
    old, new = old or {}, new or {}
    differing = (key for key in {**old, **new} if old.get(key, _MISSING) != new.get(key, _MISSING))
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in differing}


def compare_lists(old: Any = None, new: Any = None) -> Dict[str, List[Any]]:
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def exactly_one(items: Any) -> bool:
    return sum(map(bool, items)) == 1
