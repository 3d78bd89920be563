"""The host's second mode, in which `salt` is the operator's installed Salt, and its modules are lent to Muster."""

import importlib
import sys
from typing import Any

try:
    importlib.import_module("salt.loader")
except ImportError as error:
    sys.exit(f"Salt cannot be imported there: {error}")


def salts(module: str) -> Any:
    """A part of the installed Salt. The type checker knows only Muster's own `salt`."""
    return importlib.import_module(f"salt.{module}")
