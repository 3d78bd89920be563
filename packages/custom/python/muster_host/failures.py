"""Exceptions, in the words that a user sees."""

import os
import traceback
from typing import Any, Dict, Set

# The files and folders that users wrote. An error is placed at the innermost line among them.
user_paths: Set[str] = set()


class Refusal(Exception):
    """The host's own complaint, which has no place in anyone's source."""


class Forbidden(BaseException):
    """What borrowed code may not do. It is no `Exception`, which such code often catches to report an empty result."""


class WrongArguments(Refusal):
    pass


def explain(error: BaseException) -> str:
    if isinstance(error, (Refusal, Forbidden)):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({error.filename}, line {error.lineno})"
    text = f"the code called exit({error.code!r})" if isinstance(error, SystemExit) else str(error)
    summary = f"{type(error).__name__}: {text}" if text else type(error).__name__
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if any(frame.filename == path or frame.filename.startswith(path + os.sep) for path in user_paths):
            return f"{summary} ({frame.filename}, line {frame.lineno})"
    return summary


def describe_failure(error: BaseException) -> Dict[str, Any]:
    return {"error": explain(error), "wrongArguments": isinstance(error, WrongArguments)}
