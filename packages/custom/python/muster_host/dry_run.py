"""Keeps `**kwargs` from swallowing `test=True`, after which a function would act for real."""

import ast
import inspect
import textwrap
from typing import Any, Dict

from .failures import WrongArguments
from .loader import Function

DRY_RUN_KEYWORDS = ("test", "dry_run", "dry-run", "dryrun")
REFUSALS = ("false", "no", "off", "0", "none", "")


def _looks_up(node: ast.AST, mapping: str, key: str) -> bool:
    """Whether the node is `mapping[key]`, `mapping.get(key)`, `mapping.pop(key)` or `key in mapping`."""
    if isinstance(node, ast.Subscript):
        # Before Python 3.9 the key is wrapped in an `Index`.
        holder, wanted = node.value, next(ast.iter_child_nodes(node.slice), node.slice)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "pop"):
        holder, wanted = node.func.value, next(iter(node.args), node)
    elif isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
        holder, wanted = node.comparators[0], node.left
    else:
        return False
    literals = [value for _, value in ast.iter_fields(wanted) if isinstance(value, str)]
    return getattr(holder, "id", None) == mapping and not isinstance(wanted, ast.Name) and literals == [key]


def _takes(function: Function, keyword: str) -> bool:
    parameters = inspect.signature(function).parameters
    others = [name for name, each in parameters.items() if each.kind is each.VAR_KEYWORD]
    if keyword in parameters:
        return True
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):
        return False
    return any(_looks_up(node, mapping, keyword) for mapping in others for node in ast.walk(tree))


def refuse_unheeded_dry_run(function: Function, kwargs: Dict[str, Any]) -> None:
    for keyword, value in kwargs.items():
        is_asked = keyword.lower() in DRY_RUN_KEYWORDS and str(value).lower() not in REFUSALS
        if is_asked and not _takes(function, keyword):
            raise WrongArguments(f"has no dry run, since its code never reads the argument {keyword}. Nothing was done")
