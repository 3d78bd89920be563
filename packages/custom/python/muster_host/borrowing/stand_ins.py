"""Changes the installed Salt in this process, so that borrowed code reaches the fleet through Muster or not at all."""

import functools
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any, Callable, Dict, Mapping

from .. import shared
from ..failures import Forbidden
from .files import file_client

Change = Callable[[Any], None]

OWN_PACKAGE = "muster_salt"


def _own(module: str) -> Any:
    """A part of Muster's own `salt` package, under a name that leaves the installed one alone."""
    if OWN_PACKAGE not in sys.modules:
        spec = importlib.machinery.ModuleSpec(OWN_PACKAGE, None, is_package=True)
        spec.submodule_search_locations = [os.path.join(os.path.dirname(os.path.dirname(shared.__file__)), "salt")]
        sys.modules[OWN_PACKAGE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{OWN_PACKAGE}.{module}")


def _replacing(own: str, names: str) -> Change:
    return lambda module: module.__dict__.update({name: getattr(_own(own), name) for name in names.split()})


def _refusing(what: str, names: str) -> Change:
    def refuse(*_: Any, **__: Any) -> None:
        raise Forbidden(f"borrowed code may not {what}")

    def change(module: Any) -> None:
        for name in names.split():
            owner, _, member = name.rpartition(".")
            setattr(getattr(module, owner) if owner else module, member, staticmethod(refuse) if owner else refuse)

    return change


def _follow_proxy_policy(http: Any) -> None:
    """The policy is in the environment, which of Salt's backends only `requests` reads."""
    query = http.query

    @functools.wraps(query)
    def through_proxy(*args: Any, **kwargs: Any) -> Any:
        if os.environ.get("http_proxy") or os.environ.get("https_proxy"):
            kwargs.update(backend="requests", opts={**(kwargs.get("opts") or shared.opts), "proxy_host": ""})
        return query(*args, **kwargs)

    http.query = through_proxy


class _ChangeOnImport:
    def __init__(self, changes: Mapping[str, Change]) -> None:
        self._changes = changes

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in self._changes else None
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_change(module: Any) -> None:
                execute(module)
                self._changes[name](module)

            spec.loader.exec_module = execute_and_change
        return spec


def install(functions: Any, states: Any, more: Mapping[str, Change]) -> None:
    dial = "connect to a master by itself"
    stale = "read Salt's own record of minions, which Muster does not keep"
    tables = {"minion_mods": functions, "states": states, "grains": shared.grains}
    changes: Dict[str, Change] = {
        "salt.channel.client": _refusing(dial, "ReqChannel.factory AsyncReqChannel.factory AsyncPubChannel.factory"),
        "salt.client": _replacing("client", "Caller LocalClient get_local_client"),
        "salt.crypt": _refusing(
            "make or use Salt's keys", "gen_keys write_keys AsyncAuth.__new__ SAuth.__new__ MasterKeys.__init__"
        ),
        "salt.fileclient": lambda module: module.__dict__.update(get_file_client=file_client),
        "salt.key": _refusing(stale, "Key.__init__"),
        "salt.loader": lambda module: module.__dict__.update(
            {name: lambda *_, table=table, **__: table for name, table in tables.items()}
        ),
        "salt.runner": _replacing("runner", "RunnerClient"),
        "salt.state": _refusing("run states with Salt's own engine", "State.__init__"),
        "salt.transport": _refusing(dial, "request_client publish_client"),
        "salt.utils.event": _replacing("utils.event", "get_event get_master_event MasterEvent MinionEvent"),
        "salt.utils.http": _follow_proxy_policy,
        "salt.utils.master": _refusing(stale, "MasterPillarUtil.__init__"),
        "salt.utils.minions": _refusing(stale, "CkMinions.__init__ get_minion_data"),
        "salt.wheel": _replacing("wheel", "WheelClient"),
        **more,
    }
    # The others are changed when they are first imported, which most jobs never do.
    imported = [name for name in changes if name in sys.modules]
    sys.meta_path.insert(0, _ChangeOnImport(changes))
    for name in imported:
        changes[name](sys.modules[name])
