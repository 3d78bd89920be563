"""Reads a configuration as the daemons do, with its includes and defaults."""

import os
from typing import Any, Dict

from . import _daemons


def _read(role: str, path: Any) -> Dict[str, Any]:
    return dict(_daemons.ask("readConfig", role=role, path=path and os.fspath(path)))


def master_config(path: Any, env_var: Any = None, defaults: Any = None, exit_on_config_errors: bool = False) -> Any:
    return {**(defaults or {}), **_read("master", path)}


def client_config(path: Any, env_var: Any = None, defaults: Any = None) -> Any:
    return master_config(path, defaults=defaults)


def minion_config(path: Any, env_var: Any = None, defaults: Any = None, minion_id: Any = None, **_: Any) -> Any:
    return {**(defaults or {}), **_read("minion", path), **({"id": minion_id} if minion_id else {})}
