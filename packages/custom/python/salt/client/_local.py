import math
import os
import random
import time
from typing import Any, Dict, Iterator, List, Optional

from salt.exceptions import CommandExecutionError, SaltClientError, SaltInvocationError

from .. import _daemons
from .._own_jobs import login_in
from ._job import Ending, Job

Entries = Dict[str, Any]

_GLANCE_SECONDS = 0.01
# Ignoring one of these would change what a job does, or the shape of its returns.
_UNSUPPORTED = ("jid", "raw", "module_executors", "executor_opts")


def _calls(fun: Any, arg: Any, kwarg: Any) -> List[Dict[str, Any]]:
    def listed(given: Any) -> List[Any]:
        return list(given) if isinstance(given, (list, tuple)) else [] if given is None else [given]

    if isinstance(fun, str):
        return [{"fun": fun, "arg": listed(arg), "kwarg": kwarg or {}}]
    each_arg = listed(arg) or [[]] * len(fun)
    if kwarg or len(each_arg) != len(fun):
        raise SaltInvocationError("A list of functions takes one list in arg for each of them, and no kwarg")
    return [{"fun": name, "arg": listed(own), "kwarg": {}} for name, own in zip(fun, each_arg)]


def _target(tgt: Any, tgt_type: str, options: Dict[str, Any]) -> Dict[str, Any]:
    return {"tgt": tgt, "tgt_type": options.get("expr_form") or tgt_type, "delimiter": options.get("delimiter", ":")}


def _batch_size(batch: Any, total: int) -> int:
    text = str(batch).strip()
    try:
        size = float(text[:-1]) * total / 100 if text.endswith("%") else int(text)
    except ValueError:
        size = 0
    if size <= 0 < total:
        raise SaltInvocationError(f"batch must be a count such as 10 or a percentage such as 25%, not {batch!r}")
    return max(1, math.floor(size))


class LocalClient:
    """Its methods take Salt's arguments, and give what Salt's give."""

    def __init__(self, c_path: Any = None, mopts: Optional[_daemons.Options] = None, *_: Any, **__: Any) -> None:
        self._path = c_path and os.fspath(c_path)
        self._opts = mopts

    def __enter__(self) -> "LocalClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """It holds no connection."""

    @property
    def opts(self) -> _daemons.Options:
        self._opts = _daemons.options_of("master", self._opts, self._path)
        return self._opts

    def _connection(self, options: Dict[str, Any]) -> Dict[str, Any]:
        return {"address": _daemons.address_of("master", self.opts), "login": login_in(options)}

    def _ask(self, question: str, options: Dict[str, Any], **details: Any) -> Any:
        try:
            return _daemons.ask(question, **self._connection(options), **details)
        except CommandExecutionError as error:
            raise SaltClientError(str(error)) from None

    def run_job(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        tgt_type: str = "glob",
        ret: Any = "",
        timeout: Optional[float] = None,
        jid: str = "",
        kwarg: Any = None,
        listen: bool = False,
        **options: Any,
    ) -> Dict[str, Any]:
        """Gives `jid` and `minions`, or nothing if no minion matches."""
        for name in _UNSUPPORTED:
            if {**options, "jid": jid}.get(name):
                raise SaltInvocationError(f"{name} is not supported")
        job = {name: options.get(name) or None for name in ("ret_config", "ret_kwargs", "metadata", "within")}
        job.update(_target(tgt, tgt_type, options), calls=_calls(fun, arg, kwarg), multi=not isinstance(fun, str))
        job.update(ret=ret if isinstance(ret, str) else ",".join(ret or ()), timeout=timeout or None)
        # So that a stray test=True is refused, and does not pass for a dry run.
        job.update(flags={name: value for name, value in options.items() if isinstance(value, (bool, int, str))})
        published = self._ask("publishJob", options, **job)
        return {"jid": published["jid"], "minions": published["minions"] + published["missing"]} if published else {}

    def cmd_async(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        tgt_type: str = "glob",
        ret: Any = "",
        jid: str = "",
        kwarg: Any = None,
        **options: Any,
    ) -> Any:
        options = {**options, "ret": ret, "jid": jid, "kwarg": kwarg}
        return self.run_job(tgt, fun, arg, tgt_type, **options).get("jid", 0)

    def _follow(self, published: Dict[str, Any], wait: float, options: Dict[str, Any]) -> Iterator[Optional[Ending]]:
        """Gives None each time that `wait` has passed without news."""
        if not published:
            return
        job, untold = Job(self._connection(options), published["jid"]), set(published["minions"])
        while not job.is_done:
            endings = list(job.read(wait))
            untold -= {minion for minion, _ in endings}
            yield from endings
            if not endings and not job.is_done:
                yield None
        yield from ((minion, None) for minion in sorted(untold))

    def _entries(self, published: Dict[str, Any], wait: float, options: Dict[str, Any]) -> Iterator[Optional[Entries]]:
        for ending in self._follow(published, wait, options):
            if ending is None:
                yield None
            elif ending[1] or options.get("expect_minions"):
                yield {ending[0]: ending[1] or {"failed": True}}

    def cmd(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        timeout: Optional[float] = None,
        tgt_type: str = "glob",
        ret: Any = "",
        jid: str = "",
        full_return: bool = False,
        kwarg: Any = None,
        **options: Any,
    ) -> Entries:
        """A minion without a return is False."""
        published = self.run_job(tgt, fun, arg, tgt_type, ret, timeout, jid, kwarg, **options)
        endings = filter(None, self._follow(published, _daemons.LONGEST_WAIT, options))
        return {minion: False if not entry else entry if full_return else entry["ret"] for minion, entry in endings}

    def cmd_iter(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        timeout: Optional[float] = None,
        tgt_type: str = "glob",
        ret: Any = "",
        kwarg: Any = None,
        **options: Any,
    ) -> Iterator[Entries]:
        published = self.run_job(tgt, fun, arg, tgt_type, ret, timeout, kwarg=kwarg, **options)
        if not published or options.get("yield_pub_data"):
            yield published
        yield from filter(None, self._entries(published, _daemons.LONGEST_WAIT, options))

    def cmd_iter_no_block(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        timeout: Optional[float] = None,
        tgt_type: str = "glob",
        ret: Any = "",
        kwarg: Any = None,
        **options: Any,
    ) -> Iterator[Optional[Entries]]:
        """Gives None while there is no news."""
        published = self.run_job(tgt, fun, arg, tgt_type, ret, timeout, kwarg=kwarg, **options)
        if not published:
            yield published
        yield from self._entries(published, _GLANCE_SECONDS, options)

    def get_cli_returns(self, jid: str, minions: Any, *_: Any, **options: Any) -> Iterator[Entries]:
        yield from filter(None, self._entries({"jid": jid, "minions": minions}, _daemons.LONGEST_WAIT, options))

    get_iter_returns = get_cli_returns

    def cmd_subset(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        tgt_type: str = "glob",
        ret: Any = "",
        kwarg: Any = None,
        subset: int = 3,
        **options: Any,
    ) -> Entries:
        target = _target(tgt, tgt_type, options)
        present = self._ask("resolveTarget", options, **target)["present"]
        options = {**options, "expr_form": None, "within": [target]}
        chosen = random.sample(present, min(subset, len(present)))
        return self.cmd(chosen, fun, arg, tgt_type="list", ret=ret, kwarg=kwarg, **options) if chosen else {}

    def cmd_batch(
        self,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        tgt_type: str = "glob",
        ret: Any = "",
        kwarg: Any = None,
        batch: Any = "10%",
        **options: Any,
    ) -> Iterator[Entries]:
        """Keeps `batch` minions at work. One that is absent or does not return is False."""
        target = _target(tgt, tgt_type, options)
        selected = self._ask("resolveTarget", options, **target)
        waiting = list(selected["present"])
        options = {**options, "expr_form": None, "within": [target], "ret": ret, "kwarg": kwarg}
        # When each free slot may be filled.
        slots = [0.0] * _batch_size(batch, len(waiting))
        jobs: List[Job] = []
        absent = {*selected["minions"], *selected["missing"], *selected["undecided"]} - set(waiting)
        while waiting or jobs:
            ready = sum(at <= time.monotonic() for at in slots)
            if ready and waiting:
                group, waiting = waiting[:ready], waiting[ready:]
                published = self.run_job(group, fun, arg, "list", **options)
                left_out = set(group) - set(published.get("minions", ()))
                absent |= left_out
                slots = slots[len(group) - len(left_out) :]
                jobs += [Job(self._connection(options), published["jid"])] if published else []
            if not jobs:
                # A minion whose key has gone meanwhile never gives its slot back.
                slots = slots or [0.0]
                time.sleep(_GLANCE_SECONDS)
            for minion, entry in [ending for job in jobs for ending in job.read(_GLANCE_SECONDS)]:
                slots.append(time.monotonic() + float(options.get("batch_wait") or 0))
                if options.get("failhard") and (not entry or entry["retcode"]):
                    waiting = []
                yield {minion: False if not entry else entry if options.get("full_return") else entry["ret"]}
            jobs = [job for job in jobs if not job.is_done]
        yield from ({minion: False} for minion in sorted(absent))
