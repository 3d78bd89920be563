"""Calls one of Salt's renderers as a stage of Muster's pipeline."""

import io
import re
import tempfile
from typing import Any, Dict, List

from .. import shared
from ..loader import Function
from .files import render_caches
from .lender import Lender


def fetch_includes_through_muster(mako: Any) -> None:
    """With `file_client: local`, Salt would look for a pillar's includes in the state tree."""
    initialize = mako.SaltMakoTemplateLookup.__init__

    def with_own_cache(lookup: Any, opts: Any, *args: Any, **kwargs: Any) -> None:
        cachedir = render_caches[-1] if render_caches else opts["cachedir"]
        initialize(lookup, {**opts, "file_client": "remote", "cachedir": cachedir}, *args, **kwargs)

    mako.SaltMakoTemplateLookup.__init__ = with_own_cache


def _state_names(lender: Lender) -> Dict[str, List[str]]:
    """For `pyobjects`, which would load every module to learn them. Whether one loads shows when it is run."""
    loader = lender.loader("states")
    names: Dict[str, List[str]] = {}
    for stem in loader.file_mapping:
        text = loader.text_of(stem).decode(errors="replace")
        module = re.search(r"""^__virtualname__\s*=\s*["'](\w+)""", text, re.MULTILINE)
        functions = re.findall(r"^(?:def )?([a-z]\w*?)_?(?:\(| = )", text, re.MULTILINE)
        names.setdefault(module.group(1) if module else stem, []).extend(functions)
    for name in shared.ask("listStates"):
        module_name, _, function = name.partition(".")
        names.setdefault(module_name, []).append(function)
    return {module: functions for module, functions in names.items() if module.isidentifier()}


def render(lender: Lender, name: str, function: Function, data: Any, argline: str, variables: Dict[str, Any]) -> Any:
    if name == "pyobjects":
        shared.context["pyobjects_states"] = _state_names(lender)
    saltenv, sls = variables["saltenv"], variables.get("sls", "")
    options = {"tmplpath": variables.get("tplpath"), "context": variables, **({"argline": argline} if argline else {})}
    with tempfile.TemporaryDirectory() as cache:
        render_caches.append(cache)
        try:
            rendered = function(io.StringIO(data) if isinstance(data, str) else data, saltenv, sls, **options)
        finally:
            render_caches.pop()
    return rendered.getvalue() if isinstance(rendered, io.StringIO) else rendered
