"""`salt.modules.NAME` is a view of Muster's functions, for code that imports what it could get from `__salt__`."""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, List, Optional

from muster_host import shared

from ._lazy import import_on_use

if shared.is_syncing and shared.opts.get("salt_python"):
    raise ImportError("salt.modules is left to the Salt that salt_python names")

_MODULES = {"cmdmod": "cmd"}
# Salt's manual has custom grains use these two.
_FUNCTIONS = {"cmd._run_quiet": "cmd.run", "cmd._run_all_quiet": "cmd.run_all"}

__path__: List[str] = []


def _prefix_of(full_name: str) -> str:
    name = full_name[len(__name__) + 1 :]
    return f"{_MODULES.get(name, name)}."


class _View(ModuleType):
    def __getattr__(self, member: str) -> Any:
        asked = _prefix_of(self.__name__) + member
        name = _FUNCTIONS.get(asked, asked)
        # A custom function of that name is most likely the one that asks, for the original that it wraps.
        if member.startswith("__") or shared.ask("findFunction", name=name) is not True:
            raise AttributeError(f"Muster does not provide {self.__name__}.{member}")
        return lambda *args, **kwargs: shared.ask("callFunction", name=name, args=args, kwargs=kwargs)


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        if not fullname.startswith(f"{__name__}."):
            return None
        prefix = _prefix_of(fullname)
        is_known = any(name.startswith(prefix) for name in shared.ask("listFunctions"))
        return ModuleSpec(fullname, self) if is_known else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _View(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A view has no code."""


sys.meta_path.append(_Finder())
import_on_use(__name__)
