"""Calls a state function with the arguments that Salt would give it."""

import inspect
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Dict, Iterator

from . import shared
from .failures import Refusal
from .loader import Function


def arguments_for(function: Function, own: Dict[str, Any], on_request: Dict[str, Any]) -> Dict[str, Any]:
    """`on_request` holds requisites and the like, which reach only a function that names them."""
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    names = {each.name for each in named}
    chosen = {**{name: value for name, value in on_request.items() if name in names}, **own}
    missing = [each.name for each in named if each.default is each.empty and each.name not in chosen]
    if missing:
        raise Refusal(f"needs the argument {', '.join(missing)}")
    unknown = [name for name in chosen if name not in names]
    if unknown and not any(each.kind is each.VAR_KEYWORD for each in parameters):
        raise Refusal(f"does not take {', '.join(unknown)}")
    return chosen


@contextmanager
def running_state(module: ModuleType, low: Dict[str, Any], saltenv: str, test: bool) -> Iterator[None]:
    given = {"__env__": saltenv, "__low__": low}
    # One state of a module may call another through `__states__`.
    before = {name: vars(module).get(name) for name in given}
    vars(module).update(given)
    try:
        with shared.keeping_test_flag():
            shared.opts["test"] = test
            yield
    finally:
        vars(module).update(before)
