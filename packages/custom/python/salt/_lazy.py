"""Under Salt most of its packages are loaded already, so modules use `salt.utils.files` without importing it."""

import importlib
import sys
from types import ModuleType


class _Package(ModuleType):
    def __getattr__(self, name: str) -> ModuleType:
        full_name = f"{self.__name__}.{name}"
        try:
            return importlib.import_module(full_name)
        except ImportError:
            raise AttributeError(f"Muster does not provide {full_name}") from None


def import_on_use(package: str) -> None:
    sys.modules[package].__class__ = _Package
