import shlex
from typing import Any, Dict, Iterable, List

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> Dict[str, Any]:
    return {name: value for name, value in kwargs.items() if not name.startswith("__")}


def invalid_kwargs(invalid_kwargs: Iterable[str], raise_exc: bool = True) -> str:
    message = f"These keyword arguments are not valid: {', '.join(invalid_kwargs)}"
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s: Any, **options: Any) -> Any:
    return shlex.split(s, **options) if isinstance(s, str) else s


def split_input(val: Any) -> List[Any]:
    return val if isinstance(val, list) else [word.strip() for word in str(val).split(",")]
