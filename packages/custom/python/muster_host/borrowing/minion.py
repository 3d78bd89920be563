"""For `muster convert compare`: Salt's minion with its own key, which makes a dry run and fetches for Muster's."""

import hashlib
import os
import stat
from typing import Any, Dict, List, Optional, Tuple

from ..failures import Refusal
from ..server import serve
from . import salts


class SaltMinion:
    """Each public method is a request."""

    def __init__(self) -> None:
        self._copies: Dict[Tuple[str, str], Optional[str]] = {}

    def open(self, config_file: str) -> None:
        opts = salts("config").minion_config(config_file)
        key = os.path.join(opts["pki_dir"], "minion.pem")
        # Salt would make one, and wait for it to be accepted.
        if opts["file_client"] != "local" and not os.path.exists(key):
            raise Refusal(f"this is no minion of Salt's, since it has no {key}")
        salts("features").setup_features(opts)
        self._minion = salts("minion").SMinion({**opts, "__cli": "salt-call"})
        self._opts = self._minion.opts
        self._files = salts("fileclient").get_file_client(self._opts)

    def call(self, name: str, args: List[Any], kwargs: Dict[str, Any]) -> Any:
        return self._minion.functions[name](*args, **kwargs)

    def pillar(self, saltenv: Optional[str], pillarenv: Optional[str]) -> Any:
        # With Salt's grains, since the master keeps those that it is sent.
        opts = self._opts
        source = salts("pillar").get_pillar(opts, opts["grains"], opts["id"], saltenv, pillarenv=pillarenv)
        return {"pillar": source.compile_pillar(), "options": self._files.master_opts()}

    def tops(self) -> Any:
        return self._files.master_tops()

    def envs(self) -> Any:
        return self._files.envs()

    def listing(self, saltenv: str, prefix: str) -> Dict[str, Any]:
        return {
            "files": self._files.file_list(saltenv, prefix),
            "dirs": self._files.dir_list(saltenv, prefix),
            "emptyDirs": self._files.file_list_emptydirs(saltenv, prefix),
            "symlinks": self._files.symlink_list(saltenv, prefix),
        }

    def facts(self, saltenv: str, path: str) -> Optional[Dict[str, Any]]:
        copy = self._copy(saltenv, path)
        if copy is None:
            return None
        digest = hashlib.sha256()
        with open(copy, "rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                digest.update(block)
        _, status = self._files.hash_and_stat_file(salts("utils.url").create(path), saltenv)
        mode = stat.S_IMODE(status[0]) if status else 0o644
        return {"hash": digest.hexdigest(), "size": os.path.getsize(copy), "mode": mode}

    def read(self, saltenv: str, path: str, offset: int, length: int) -> Optional[bytes]:
        copy = self._copy(saltenv, path)
        if copy is None:
            return None
        with open(copy, "rb") as file:
            file.seek(offset)
            return file.read(length)

    def _copy(self, saltenv: str, path: str) -> Optional[str]:
        if (saltenv, path) not in self._copies:
            self._copies[saltenv, path] = self._files.cache_file(salts("utils.url").create(path), saltenv) or None
        return self._copies[saltenv, path]


def main() -> None:
    serve(SaltMinion())
