"""Prints, as JSON, the arguments that the installed Salt's functions take. Names come on standard input.

An argument counts if it is a parameter, or if the function, or one that it hands its `**kwargs` to, looks it up there.
"""

import ast
import importlib
import inspect
import json
import sys
import textwrap
from functools import cache

# The modules that Salt loads under these names on the platforms that Muster runs on.
PROVIDERS = {
    "modules": {
        "acl": ["linux_acl"],
        "apache": ["apache", "deb_apache"],
        "cmd": ["cmdmod"],
        "docker": ["dockermod"],
        "group": ["groupadd"],
        "ini": ["ini_manage"],
        "debconf": ["debconfmod"],
        "kernelpkg": ["kernelpkg_linux_apt", "kernelpkg_linux_yum"],
        "locale": ["localemod"],
        "log": ["logmod"],
        "pkg": ["aptpkg", "yumpkg", "zypperpkg"],
        "random": ["mod_random"],
        "service": ["systemd_service", "debian_service"],
        "shadow": ["linux_shadow"],
        "sys": ["sysmod"],
        "sysctl": ["linux_sysctl"],
        "user": ["useradd"],
        "virtualenv": ["virtualenv_mod"],
        "x509": ["x509_v2", "x509"],
    },
    "states": {
        "acl": ["linux_acl"],
        "debconf": ["debconfmod"],
        "ini": ["ini_manage"],
        "pip": ["pip_state"],
        "salt": ["saltmod"],
        "virtualenv": ["virtualenv_mod"],
        "x509": ["x509_v2", "x509"],
    },
}
COPIERS = {"copy", "deepcopy", "dict", "clean_kwargs"}
# Looked up in **kwargs by Salt's loader and engine, for their own ends.
is_internal = lambda key: key.startswith("_")


def load(name):
    try:
        return importlib.import_module(name)
    except Exception:
        return None


def functions_named(kind, name):
    module_name, _, short = name.partition(".")
    for provider in PROVIDERS.get(kind, {}).get(module_name, [module_name]):
        module = load(f"salt.{kind}.{provider}")
        renamed = {public: own for own, public in getattr(module, "__func_alias__", {}).items()}
        function = getattr(module, renamed.get(short, short), None)
        if inspect.isfunction(function):
            yield inspect.unwrap(function)


@cache
def tree_of(function):
    return ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]


def text_of(node):
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def callees(node, caller):
    if isinstance(node, ast.Subscript) and text_of(node.slice):
        kind = {"__salt__": "modules", "__states__": "states"}.get(ast.unparse(node.value))
        return list(functions_named(kind, text_of(node.slice))) if kind else []
    path, _, short = ast.unparse(node).rpartition(".")
    found = getattr(load(path), short, None) if path.startswith("salt.") else None if path else caller.__globals__.get(short)
    return [inspect.unwrap(found)] if inspect.isfunction(found) and found.__module__.startswith("salt.") else []


def copies_of(tree, name):
    """The variables that hold the dictionary `name`, or a copy of it."""
    names = {name}
    is_held = lambda node: isinstance(node, ast.Name) and node.id in names
    for node in ast.walk(tree):
        call = node.value if isinstance(node, (ast.Assign, ast.Expr)) else None
        if not isinstance(call, ast.Call):
            continue
        path, _, short = ast.unparse(call.func).rpartition(".")
        takes_it = path in names or any(map(is_held, [*call.args, *(word.value for word in call.keywords)]))
        if takes_it and short in COPIERS and isinstance(node, ast.Assign):
            names.add(ast.unparse(node.targets[0]))
        elif takes_it and short == "update":
            names.add(path)
    return names


def looked_up(function, name, seen):
    """The keys that `function` takes from its dictionary `name`, each with the function that reads it."""
    if (function, name) in seen:
        return {}
    seen = seen | {(function, name)}
    tree = tree_of(function)
    names = copies_of(tree, name)
    is_held = lambda node: isinstance(node, ast.Name) and node.id in names
    own, passed, overwritten = set(), {}, set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and is_held(node.value):
            (own if isinstance(node.ctx, ast.Load) else overwritten).add(text_of(node.slice))
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)) and is_held(node.comparators[0]):
            own.add(text_of(node.left))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and is_held(node.func.value):
            if node.func.attr in ("get", "pop") and node.args:
                own.add(text_of(node.args[0]))
            elif node.func.attr == "update" and node.args and isinstance(node.args[0], ast.Dict):
                overwritten.update(map(text_of, node.args[0].keys))
        elif isinstance(node, ast.Call):
            for callee in callees(node.func, function):
                passed |= handed_on(node, callee, is_held, seen)
    spec = inspect.getfullargspec(function)
    overwritten.update(spec.args + spec.kwonlyargs if name == spec.varkw else [])
    keys = {key: reader for key, reader in passed.items() if key not in overwritten}
    return keys | {key: place_of(function) for key in own if key}


def handed_on(call, callee, is_held, seen):
    spec = inspect.getfullargspec(callee)
    given = dict(zip(spec.args, call.args)) | {word.arg: word.value for word in call.keywords}
    keys = {}
    for parameter, value in given.items():
        if is_held(value) and parameter is None:
            spread = {key: place_of(callee) for key in spec.args + spec.kwonlyargs if is_read(callee, key)}
            spread |= looked_up(callee, spec.varkw, seen) if spec.varkw else {}
            keys |= {key: reader for key, reader in spread.items() if key not in given}
        elif is_held(value):
            keys |= looked_up(callee, parameter, seen)
    return keys


def place_of(function):
    return f"{function.__module__}.{function.__name__}"


def is_read(function, parameter):
    names = {node.id for node in ast.walk(tree_of(function)) if isinstance(node, ast.Name)}
    return parameter in names or "locals" in names


def describe(function):
    spec = inspect.getfullargspec(function)
    keywords = looked_up(function, spec.varkw, frozenset()) if spec.varkw else {}
    arguments = {key: {"reader": reader} for key, reader in keywords.items()}
    for key, parameter in inspect.signature(function).parameters.items():
        if key in spec.args + spec.kwonlyargs:
            arguments[key] = {"reader": place_of(function) if is_read(function, key) else None}
            if parameter.default is not parameter.empty:
                arguments[key]["default"] = parameter.default
    return {"positional": spec.args, "arguments": {key: it for key, it in arguments.items() if not is_internal(key)}}


if __name__ == "__main__":
    wanted = json.load(sys.stdin)
    found = {kind: {name: list(map(describe, functions_named(kind, name))) for name in names} for kind, names in wanted.items()}
    json.dump(found, sys.stdout, default=str)
