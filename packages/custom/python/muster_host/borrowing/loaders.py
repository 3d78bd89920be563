"""Salt's own loader, made to load single files, and to give them the host's options and tables."""

import copy
import os
import re
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any, Dict, List, Optional

from .. import shared
from . import salts

# By the folder of a kind, what Salt's loader and its settings call it.
TAGS = {"modules": "module", "renderers": "render", "returners": "returner", "runners": "runner"}

DECLARED_NAME = rb"""(?:__virtualname__\s*=|__virtual_aliases__\s*=.*|return)\s*\(?["']%s["']"""


def adopt_defaults() -> None:
    """Borrowed code may read any option of Salt's, also one that Muster has no use for."""
    config = salts("config")
    roles = [config.DEFAULT_MINION_OPTS, config.DEFAULT_MASTER_OPTS]
    for defaults in reversed(roles) if shared.opts.get("__role") == "master" else roles:
        shared.supply("opts", copy.deepcopy(dict(defaults)))


class Loader(salts("loader").LazyLoader):  # type: ignore[misc]
    def __init__(self, kind: str, given: Dict[str, Any], utils: Optional["Loader"] = None) -> None:
        tag = TAGS.get(kind, kind)
        # What Salt's minion once synced is stale. Custom modules are Muster's to load.
        opts = {**shared.opts, "extension_modules": os.devnull, "utils_dirs": [], "grains": {}, "pillar": {}}
        super().__init__(
            salts("loader")._module_dirs(opts, kind, tag, load_extensions=kind != "utils"),
            opts,
            tag="runners" if kind == "runners" else tag,
            pack={**given, "__utils__": utils} if utils is not None else dict(given),
            pack_self="__utils__" if kind == "utils" else None,
            # Apart from custom modules, which a sync unloads by their namespace.
            loaded_base_name="salt.loaded.lent",
            extra_module_dirs=utils.module_dirs if utils is not None else None,
            _only_pack_properly_namespaced_functions=kind != "utils",
        )
        # A copy would go on saying `test=False` in a dry run.
        self.opts = self.pack["__opts__"] = shared.opts

    def path_of(self, stem: str) -> str:
        path: str = self.file_mapping[stem][0]
        return os.path.join(path, "__init__.py") if os.path.isdir(path) else path

    def text_of(self, stem: str) -> bytes:
        with suppress(OSError), open(self.path_of(stem), "rb") as file:
            return file.read()
        return b""

    def module_of(self, stem: str) -> Optional[ModuleType]:
        """Also one that has declined, unless it could not even be imported."""
        place = self.mod_type_check(self.file_mapping[stem][0])
        return sys.modules.get(f"{self.loaded_base_name}.{place}.{self.tag}.{stem}")

    def files_for(self, module: str) -> List[str]:
        """Those that may go by this name. Salt would load every file to find out, and run what each does to decide."""
        name = module.encode()
        declares = re.compile(DECLARED_NAME % re.escape(name))
        others = [stem for stem in self.file_mapping if stem != module]
        texts = ((stem, self.text_of(stem)) for stem in others)
        named = [stem for stem, text in texts if name in text and declares.search(text)]
        return [module, *named] if module in self.file_mapping else named

    def _iter_files(self, module: str) -> List[str]:
        return self.files_for(module)

    def _load_module(self, stem: str) -> bool:
        is_loaded: bool = super()._load_module(stem)
        module = self.module_of(stem)
        if module is None:
            return is_loaded
        shared.supply("opts", getattr(module, "__orig_opts__", {}))
        vars(module)["__opts__"] = shared.opts
        for name, value in self.pack.items():
            # Salt finds these through a context variable, which a new thread does not have.
            if isinstance(vars(module).get(name), salts("loader.context").NamedLoaderContext) and name != "__utils__":
                vars(module)[name].default = value
        return is_loaded
