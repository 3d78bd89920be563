"""The dictionaries that every module sees. They are changed in place, since modules keep references to them."""

import os
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator

grains: Dict[Any, Any] = {}
pillar: Dict[Any, Any] = {}
opts: Dict[Any, Any] = {}
context: Dict[Any, Any] = {}

# What borrowed code needs beside what Muster sends. It outlasts each replacement.
_supplied: Dict[str, Dict[Any, Any]] = {"grains": {}, "pillar": {}, "opts": {}}

is_syncing = False

# `Link.ask`, once there is a link.
ask: Callable[..., Any]


def replace(news: Dict[str, Any]) -> None:
    for name, target in (("grains", grains), ("pillar", pillar), ("opts", opts)):
        if name in news:
            target.clear()
            target.update({**_supplied[name], **news[name]})
    if "opts" in news:
        opts.setdefault("test", False)
        opts.update(grains=grains, pillar=pillar)
    if "umask" in news:
        os.umask(news["umask"])
    for name, value in news["environment"].items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def supply(name: str, defaults: Dict[Any, Any]) -> None:
    for target in (_supplied[name], globals()[name]):
        for key, value in defaults.items():
            target.setdefault(key, value)


@contextmanager
def keeping_test_flag() -> Iterator[None]:
    before = opts.get("test", False)
    try:
        yield
    finally:
        opts["test"] = before
