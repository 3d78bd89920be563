import functools
import os
from typing import Any, Callable, Optional

from .. import _daemons


class _Functions:
    """What `caller.sminion.functions` offers."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call
        self.functions = self

    def __getitem__(self, fun: str) -> Callable[..., Any]:
        return functools.partial(self._call, fun)


class Caller:
    """Runs execution functions on this machine's minion, as `salt-call` does."""

    def __init__(self, c_path: Any = None, mopts: Optional[_daemons.Options] = None) -> None:
        self._path = c_path and os.fspath(c_path)
        self._opts = mopts
        self.sminion = _Functions(self.cmd)

    @property
    def opts(self) -> _daemons.Options:
        self._opts = _daemons.options_of("minion", self._opts, self._path)
        return self._opts

    def cmd(self, fun: str, *args: Any, **kwargs: Any) -> Any:
        opts, own = self.opts, _daemons.own_options()
        if all(opts.get(name) == own.get(name) for name in ("__role", "conf_file", "file_client")):
            return _daemons.ask("callFunction", name=fun, args=args, kwargs=kwargs)
        is_local = opts.get("file_client") == "local"
        return _daemons.ask("callOnMinion", path=opts["conf_file"], local=is_local, fun=fun, args=args, kwargs=kwargs)

    function = cmd
