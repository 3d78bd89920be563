"""`__salt__`, `__states__`, `__runners__` and `__utils__`: functions by their dotted names."""

import importlib
import os
from typing import Any, Dict, Iterator, List, Mapping, Optional

import salt

from . import shared
from .loader import Declined, Function, Loader

# Salt's states reach the context through the module of a function, as in `sys.modules[__salt__[name].__module__]`.
__context__ = shared.context


class Table(Mapping[str, Function]):
    def find(self, name: str) -> Optional[Function]:
        raise NotImplementedError

    def names(self) -> List[str]:
        raise NotImplementedError

    def __getitem__(self, name: str) -> Function:
        function = self.find(name) if isinstance(name, str) else None
        if function is None:
            raise KeyError(name)
        return function

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self.names())


class ModuleView:
    """The `cmd` of `__salt__.cmd.run`."""

    def __init__(self, table: Table, module: str) -> None:
        self._table = table
        self._module = module

    def __getattr__(self, name: str) -> Function:
        function = self._table.find(f"{self._module}.{name}")
        if function is None:
            raise AttributeError(f"'{self._module}.{name}' is not available")
        return function


class Functions(Table):
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        # What a sync has found so far, which Muster does not know until the sync ends.
        self.described: Dict[str, Function] = {}

    def find(self, name: str) -> Optional[Function]:
        if name in self.described:
            return self.described[name]
        found = shared.ask("findFunction", name=name)
        if isinstance(found, dict):
            # Called directly, so that objects and exceptions pass between Python modules as they are.
            try:
                return self._loader.open(found).functions.get(name.rpartition(".")[2])
            except Exception:
                # It has stopped loading since the last sync, which for a caller is the same as being absent.
                return None

        def call(*args: Any, **kwargs: Any) -> Any:
            return shared.ask("callFunction", name=name, args=args, kwargs=kwargs)

        return call if found else None

    def names(self) -> List[str]:
        return sorted({*shared.ask("listFunctions"), *self.described})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # In a template the name `salt` is this table, even if the file has imported `salt.utils`.
        is_package = name in ("client", "exceptions", "ext", "modules", "runner", "utils", "wheel")
        return getattr(salt, name) if is_package else ModuleView(self, name)


class States(Table):
    def find(self, name: str) -> Optional[Function]:
        def call(*args: Any, **kwargs: Any) -> Any:
            return shared.ask("callState", name=name, args=args, kwargs=kwargs, test=bool(shared.opts.get("test")))

        return call if shared.ask("findState", name=name) else None

    def names(self) -> List[str]:
        return list(shared.ask("listStates"))


def _call_runner(name: str, args: Any, kwargs: Any) -> Any:
    return importlib.import_module("salt.runner").RunnerClient(shared.opts).call(name, args, kwargs)


class Runners(Table):
    """The master's runners, for its engines. On a minion there are none."""

    def find(self, name: str) -> Optional[Function]:
        def call(*args: Any, **kwargs: Any) -> Any:
            return _call_runner(name, args, kwargs)

        return call if name in self.names() else None

    def names(self) -> List[str]:
        if shared.opts.get("__role") != "master":
            return []
        if "runners" not in vars(self):
            self.runners: List[str] = sorted(_call_runner("doc.runner", (), {}))
        return self.runners


class Utils(Table):
    """The tree's `_utils`, and behind them what `salt.utils` has here."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def _custom(self) -> Dict[str, Function]:
        folder = self._loader.utils_folder
        functions: Dict[str, Function] = {}
        for entry in sorted(os.listdir(folder)) if folder and os.path.isdir(folder) else []:
            path = os.path.join(folder or "", entry)
            if entry.startswith("_") or not (entry.endswith(".py") or os.path.isfile(f"{path}/__init__.py")):
                continue
            try:
                loaded = self._loader.load("utils", path)
            except Exception:
                # Only who names a broken file is told of it, by `find`.
                continue
            functions.update({f"{loaded.name}.{name}": each for name, each in loaded.functions.items()})
        return functions

    def find(self, name: str) -> Optional[Function]:
        module, _, member = name.rpartition(".")
        path = os.path.join(self._loader.utils_folder or os.devnull, f"{module}.py")
        try:
            own = self._loader.load("utils", path).functions.get(member) if os.path.isfile(path) else None
            return own or self._custom().get(name) or getattr(importlib.import_module(f"salt.utils.{module}"), member)
        except (Declined, AttributeError):
            return None
        except ImportError:
            if os.path.isfile(path):
                raise
            return None

    def names(self) -> List[str]:
        return sorted(self._custom())
