"""Finds a module by its name in the installed Salt and its extensions, loads it, and can say why it does not load."""

import functools
import inspect
import os
import re
import sys
from typing import Any, Callable, Dict, List, NamedTuple, Set, Tuple

from ..failures import Forbidden, user_paths
from ..loader import Function, Loaded
from . import salts
from .grains import Grains
from .loaders import Loader, adopt_defaults


class File(NamedTuple):
    stem: str
    path: str
    # By their dotted names. Empty if the file has declined.
    functions: Dict[str, Function]
    # Why it has declined, and why those have that it asked for.
    reasons: List[str]
    # The Python libraries that it may have declined for want of.
    libraries: Set[str]


class FailedImports:
    """Stands last among the finders, and so hears only of what no other has found."""

    def __init__(self) -> None:
        self.by_file: Dict[str, Set[str]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_back and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if path is None:
            self.by_file.setdefault(frame.f_code.co_filename, set()).add(name)


def origin_of(path: str) -> str:
    if os.path.realpath(path).startswith(os.path.dirname(os.path.realpath(salts("version").__file__)) + os.sep):
        return f"Salt {salts('version').__version__}"
    extension = re.search(r"/saltext/(\w+)/", path)
    return f"saltext-{extension.group(1).replace('_', '-')}" if extension else "an extension of Salt"


def _in_context(loader: Loader, function: Function) -> Function:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return loader.run(function, *args, **kwargs)

    vars(call)["__signature__"] = inspect.signature(function)
    return call


class Lender:
    def __init__(self, globals_for: Callable[[str], Dict[str, Any]]) -> None:
        adopt_defaults()
        self._globals_for = globals_for
        self.utils = Loader("utils", {key: each for key, each in globals_for("utils").items() if key != "__utils__"})
        self._loaders: Dict[str, Loader] = {}
        self._files: Dict[Tuple[str, str], File] = {}
        self._stems: Dict[Tuple[str, str], List[str]] = {}
        self._loading: List[File] = []
        self._grains = Grains(self.loader("grains"))
        self._imports = FailedImports()
        sys.meta_path.append(self._imports)

    def loader(self, kind: str) -> Loader:
        if kind not in self._loaders:
            self._loaders[kind] = Loader(kind, self._globals_for(kind), self.utils)
        return self._loaders[kind]

    def files(self, kind: str, module: str) -> List[File]:
        """Every file that may go by that name, loaded or declined. With `*`, every file of the kind."""
        if (kind, module) not in self._stems:
            loader = self.loader(kind)
            self._stems[kind, module] = list(loader.file_mapping) if module == "*" else loader.files_for(module)
        files = [self._file(kind, stem) for stem in self._stems[kind, module]]
        if self._loading and not any(file.functions for file in files):
            for file in files:
                self._loading[-1].reasons.extend(list(file.reasons))
                self._loading[-1].libraries.update(file.libraries)
        return files

    def loaded(self, kind: str, module: str, path: str) -> Loaded:
        file = next(each for each in self.files(kind, module) if each.path == path)
        own = {name.partition(".")[2]: each for name, each in file.functions.items() if name.startswith(f"{module}.")}
        user_paths.add(path)
        return Loaded(module, self.loader(kind).module_of(file.stem) or sys, own)

    def _file(self, kind: str, stem: str) -> File:
        if (kind, stem) not in self._files:
            loader = self.loader(kind)
            # Known already, so that a `__virtual__` which looks for its own name does not load the file without end.
            file = self._files[kind, stem] = File(stem, loader.path_of(stem), {}, [], set())
            self._loading.append(file)
            try:
                self._load(loader, file)
            except Forbidden as refusal:
                file.reasons.append(str(refusal))
            finally:
                self._loading.pop()
        return self._files[kind, stem]

    def _load(self, loader: Loader, file: File) -> None:
        self._grains.supply_for(loader.text_of(file.stem))
        before = set(loader._dict)
        if loader._load_module(file.stem):
            taken = {name for other in self._files.values() if other.path != file.path for name in other.functions}
            module = loader.module_of(file.stem)
            for name, function in loader._dict.items():
                is_own = getattr(function, "__module__", None) == getattr(module, "__name__", None)
                if name not in before and (is_own or name not in taken):
                    file.functions[name] = _in_context(loader, function)
            file.reasons.clear()
            file.libraries.clear()
            return
        file.reasons.insert(0, str(loader.missing_modules.get(file.stem) or "").strip())
        decide = getattr(loader.module_of(file.stem), "__virtual__", None)
        # One that goes by the grains is meant for other machines, whatever else it lacks here.
        if decide is None or "__grains__" not in decide.__code__.co_names:
            file.libraries.update(self._imports.by_file.get(file.path, ()))
