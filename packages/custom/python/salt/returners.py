"""What custom returners use to find their settings."""

from typing import Any, Dict, Iterator


def get_returner_options(virtualname: Any = None, ret: Any = None, attrs: Any = None, **kwargs: Any) -> Dict[str, Any]:
    """`attrs` maps the result's keys to the names of settings. The job's `ret_config` and `ret_kwargs` win."""
    functions, opts = kwargs.get("__salt__") or {}, kwargs.get("__opts__") or {}
    find = functions.get("config.option", opts.get)
    ret, defaults = ret or {}, kwargs.get("defaults") or {}
    prefixes = ([f"{ret['ret_config']}.{virtualname}"] if ret.get("ret_config") else []) + [virtualname]

    def candidates(name: str) -> Iterator[Any]:
        for prefix in prefixes:
            group = find(prefix)
            yield group.get(name) if isinstance(group, dict) else None
            yield find(f"{prefix}.{name}")

    options = {}
    for key, name in (attrs or {}).items():
        value = next((each for each in candidates(name) if each is not None and each != ""), None)
        if value is not None or key in defaults:
            options[key] = defaults[key] if value is None else value
    chosen = options.get(kwargs.get("profile_attr", ""))
    profile = find(chosen) if chosen else None
    if profile:
        for key, name in (kwargs.get("profile_attrs") or {}).items():
            options[key] = profile.get(f"{virtualname}.{name}")
    return {**options, **(ret.get("ret_kwargs") or {})}
