"""The names of `six` that modules from the days of Python 2 use."""

import builtins
import importlib
import io
import sys
from types import ModuleType
from typing import Any, Iterator, Mapping, Tuple

from salt.utils.stringutils import to_bytes, to_str

PY2 = False
PY3 = True
string_types = (str,)
integer_types = (int,)
class_types = (type,)
text_type = str
binary_type = bytes
unichr = chr
StringIO = io.StringIO
BytesIO = io.BytesIO
ensure_str = ensure_text = to_str
ensure_binary = to_bytes


def b(text: str) -> bytes:
    return text.encode("latin-1")


def u(text: str) -> str:
    return text


def iteritems(mapping: Mapping[Any, Any]) -> Iterator[Tuple[Any, Any]]:
    return iter(mapping.items())


def iterkeys(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping.keys())


def itervalues(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping.values())


def _moves() -> ModuleType:
    module = ModuleType(f"{__name__}.moves")
    members = vars(module)
    members.update({name: getattr(builtins, name) for name in ("filter", "input", "map", "range", "zip")})
    members.update(xrange=range, StringIO=io.StringIO, __path__=[])
    for old, home, name in (
        ("reduce", "functools", "reduce"),
        ("reload_module", "importlib", "reload"),
        ("shlex_quote", "shlex", "quote"),
        ("zip_longest", "itertools", "zip_longest"),
    ):
        members[old] = getattr(importlib.import_module(home), name)
    homes = {"configparser": "configparser", "http_client": "http.client", "queue": "queue", "urllib": "urllib"}
    homes.update({name: name for name in ("urllib.error", "urllib.parse", "urllib.request")})
    for old, home in homes.items():
        members[old] = sys.modules[f"{module.__name__}.{old}"] = importlib.import_module(home)
    sys.modules[module.__name__] = module
    return module


# Makes this file a package, so that `salt.ext.six.moves` can be imported.
__path__: Any = []
moves = _moves()
