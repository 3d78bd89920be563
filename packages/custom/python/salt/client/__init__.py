"""Runs jobs on minions through the master of this machine, and functions on its minion."""

from typing import Any

from ._caller import Caller
from ._local import LocalClient

__all__ = ["Caller", "LocalClient", "get_local_client"]


def get_local_client(c_path: Any = None, mopts: Any = None, *_: Any, **__: Any) -> LocalClient:
    return LocalClient(c_path, mopts)
