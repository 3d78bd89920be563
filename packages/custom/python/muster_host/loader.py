"""Loads a module's file, and finds out what it offers and under which name."""

import functools
import importlib
import importlib.util
import inspect
import os
import sys
from types import ModuleType
from typing import Any, Callable, Dict, NamedTuple, Optional

from . import shared
from .failures import Refusal, user_paths

Function = Callable[..., Any]
Source = Dict[str, str]

NAMESPACE = "salt.loaded.ext"


class Declined(Refusal):
    """`__virtual__` said no."""


class Loaded(NamedTuple):
    name: str
    module: ModuleType
    functions: Dict[str, Function]


def _chosen_name(module: ModuleType, file_name: str) -> str:
    if not hasattr(module, "__virtual__"):
        return file_name
    verdict, reason = module.__virtual__(), None
    if isinstance(verdict, tuple):
        verdict, reason = (*verdict, None)[:2]
    if not verdict:
        reason = " ".join(map(str, reason)) if isinstance(reason, list) else reason
        raise Declined(f"__virtual__ returned {verdict}" + (f": {reason}" if reason else ""))
    return verdict if isinstance(verdict, str) else str(getattr(module, "__virtualname__", file_name))


def _is_offered(member: object) -> bool:
    if isinstance(member, functools.partial):
        return True
    # What a module merely imports is not one of its functions.
    is_own = inspect.isfunction(member) and (member.__module__ or "").startswith(NAMESPACE)
    return is_own and not getattr(member, "lacks_dependency", False)


def _public_functions(module: ModuleType) -> Dict[str, Function]:
    aliases = getattr(module, "__func_alias__", {})
    members = ((name, getattr(module, name)) for name in getattr(module, "__load__", dir(module)))
    return {aliases.get(name, name): each for name, each in members if not name.startswith("_") and _is_offered(each)}


class Loader:
    def __init__(self, globals_for: Callable[[str], Dict[str, Any]]) -> None:
        self._globals_for = globals_for
        self._loaded: Dict[str, Loaded] = {}
        self.utils_folder: Optional[str] = None

    def use_root(self, root: str) -> None:
        user_paths.add(root)
        self.utils_folder = os.path.join(root, "utils")
        if self.utils_folder not in sys.path:
            sys.path.append(self.utils_folder)

    def open(self, source: Source) -> Loaded:
        self.use_root(source["root"])
        return self.load(source["kind"], source["path"])

    def forget(self) -> None:
        """After a sync, any file may have changed."""
        self._loaded.clear()
        for name, module in list(sys.modules.items()):
            path = getattr(module, "__dict__", {}).get("__file__") or ""
            if name.startswith(NAMESPACE) or (self.utils_folder and path.startswith(self.utils_folder + os.sep)):
                del sys.modules[name]
        sys.path_importer_cache.clear()
        importlib.invalidate_caches()

    def load(self, kind: str, path: str) -> Loaded:
        if path not in self._loaded:
            file_name = os.path.splitext(os.path.basename(path))[0]
            module = self._execute(kind, path, f"{NAMESPACE}.{kind}.{file_name}")
            # Known already, so that a `__virtual__` which looks for its own name does not load the file without end.
            self._loaded[path] = Loaded(file_name, module, {})
            try:
                name = _chosen_name(module, file_name)
                initialize = vars(module).get("__init__")
                if callable(initialize):
                    initialize(shared.opts)
            finally:
                self._loaded.pop(path, None)
            self._loaded[path] = Loaded(name, module, _public_functions(module))
        return self._loaded[path]

    def _execute(self, kind: str, path: str, name: str) -> ModuleType:
        file = os.path.join(path, "__init__.py") if os.path.isdir(path) else path
        spec = importlib.util.spec_from_file_location(name, file)
        if spec is None or spec.loader is None:
            raise Refusal(f"{path} is not a Python module")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        given = self._globals_for(kind)
        vars(module).update(given)
        spec.loader.exec_module(module)
        # A module may assign these names itself: to quiet a linter, or to give its options defaults.
        for option, default in list((module.__opts__ or {}).items()):
            shared.opts.setdefault(option, default)
        vars(module).update(given)
        return module
