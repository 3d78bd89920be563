"""Grains that Muster does not collect, but that a borrowed module reads, such as `zfs_support`."""

import inspect
import re
from typing import Any, Dict, Iterator, Set

from .. import shared
from .loaders import Loader

READ_GRAIN = re.compile(rb"""__grains__(?:\[|\.get\()\s*["'](\w+)["']""")


class Grains:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._sought: Set[str] = set()

    def supply_for(self, source: bytes) -> None:
        wanted = {name.decode() for name in READ_GRAIN.findall(source)} - self._sought - set(shared.grains)
        self._sought |= wanted
        for name in sorted(wanted):
            for found in self._collections(name):
                if name in found:
                    shared.supply("grains", {name: found[name]})
                    break

    def _collections(self, name: str) -> Iterator[Dict[str, Any]]:
        loader = self._loader
        for stem in list(loader.file_mapping):
            if not re.search(rb"""["']%s["']""" % name.encode(), loader.text_of(stem)):
                continue
            if stem not in loader.loaded_files:
                loader._load_module(stem)
            for key, function in list(loader._dict.items()):
                # The rest of `core` is what Muster has collected already, and some of it waits for DNS.
                is_wanted = key == f"core.{name}" if stem == "core" else function.__module__.endswith(f".{stem}")
                if is_wanted and not inspect.signature(function).parameters:
                    yield loader[key]() or {}
