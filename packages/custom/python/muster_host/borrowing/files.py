"""The file client that borrowed code gets in the place of Salt's, which would make keys and dial the master."""

import os
from typing import Any, Dict, List, Optional

from .. import shared
from . import salts

# The cache of each render that is under way. A pillar's files must not be left among the state tree's.
render_caches: List[str] = []


def _call(name: str, *args: Any, **kwargs: Any) -> Any:
    return shared.ask("callFunction", name=name, args=args, kwargs=kwargs)


def file_client(opts: Any, *_: Any, **__: Any) -> Any:
    class FileClient(salts("fileclient").Client):  # type: ignore[misc]
        def __init__(self) -> None:
            self.opts = {**opts, "cachedir": render_caches[-1]} if render_caches else opts

        def __enter__(self) -> Any:
            return self

        def __exit__(self, *_: object) -> None:
            pass

        def destroy(self) -> None:
            pass

        def get_file(
            self,
            path: str,
            dest: str = "",
            makedirs: bool = False,
            saltenv: str = "base",
            gzip: Any = None,
            cachedir: Optional[str] = None,
        ) -> Any:
            name, named_environment = salts("utils.url").parse(path)
            saltenv = named_environment or saltenv
            contents = shared.ask("readFile", name=name, saltenv=saltenv)
            if contents is None:
                return False
            if not dest:
                with self._cache_loc(name, saltenv, cachedir=cachedir) as place:
                    dest = place
            elif makedirs:
                os.makedirs(os.path.dirname(dest), exist_ok=True)
            with open(dest, "wb", opener=lambda file, flags: os.open(file, flags, 0o600)) as file:
                file.write(contents)
            return dest

        def get_url(self, url: str, dest: str, makedirs: bool = False, saltenv: str = "base", **more: Any) -> Any:
            if url.startswith("salt://") and dest is not None:
                return self.get_file(url, dest, makedirs, saltenv, cachedir=more.get("cachedir"))
            return _call("cp.get_url", url, dest, saltenv=saltenv, makedirs=makedirs)

        def file_list(self, saltenv: str = "base", prefix: str = "") -> List[str]:
            return list(_call("cp.list_master", saltenv, prefix))

        def dir_list(self, saltenv: str = "base", prefix: str = "") -> List[str]:
            return list(_call("cp.list_master_dirs", saltenv, prefix))

        def symlink_list(self, saltenv: str = "base", prefix: str = "") -> Dict[str, str]:
            return dict(_call("cp.list_master_symlinks", saltenv, prefix))

        def hash_file(self, path: str, saltenv: str = "base") -> Any:
            return _call("cp.hash_file", path, saltenv)

        def envs(self) -> List[str]:
            return list(_call("cp.envs"))

    return FileClient()


class OnFirstUse:
    """`__file_client__`. Most borrowed code has no use for it, and Salt's file clients are slow to import."""

    def __getattr__(self, name: str) -> Any:
        return getattr(file_client(shared.opts), name)

    def __enter__(self) -> Any:
        return file_client(shared.opts)

    def __exit__(self, *_: object) -> None:
        pass
