import functools
import sys
from typing import Any, Callable, Dict, Optional

from salt._lazy import import_on_use

Function = Callable[..., Any]


def memoize(func: Function) -> Function:
    results: Dict[str, Any] = {}

    @functools.wraps(func)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        # By their text, since arguments are often lists and dicts.
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = func(*args, **kwargs)
        return results[key]

    return remembering


def withdrawn(function: Function) -> Function:
    """Marks a function that its module is not to offer."""
    vars(function)["lacks_dependency"] = True
    return function


def depends(*dependencies: Any, fallback_function: Optional[Function] = None) -> Callable[[Function], Function]:
    """Each dependency is a truth value, or the name of something that the module has imported."""
    imported = sys._getframe(1).f_globals

    def decorate(function: Function) -> Function:
        if all(each in imported if isinstance(each, str) else each for each in dependencies):
            return function
        return fallback_function or withdrawn(function)

    return decorate


import_on_use(__name__)
