"""What Muster can ask of Python. Each public method of `Server` is a request."""

import inspect
import logging
from types import ModuleType
from typing import Any, Dict, List, Set, Type

from salt.utils.dictupdate import update

from . import shared
from .dry_run import refuse_unheeded_dry_run
from .failures import Refusal, WrongArguments, explain, user_paths
from .link import Link
from .loader import Declined, Function, Loader, Source
from .logs import forward_logging
from .states import arguments_for, running_state
from .tables import Functions, Runners, States, Utils

STATE_HOOKS = ("mod_aggregate", "mod_beacon", "mod_init", "mod_watch")


def _summary_of(function: Function) -> str:
    return " ".join((inspect.getdoc(function) or "").strip().split("\n\n")[0].split())


def _takes_any_keyword(signature: inspect.Signature) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())


def member_of(name: str, function: Function, reacts: bool) -> Dict[str, Any]:
    signature = inspect.signature(function)
    named = [each.name for each in signature.parameters.values() if each.kind is each.POSITIONAL_OR_KEYWORD]
    return {"name": name, "summary": _summary_of(function), "reacts": reacts, "parameters": named}


def _is_required(parameter: inspect.Parameter) -> bool:
    is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_variadic


def _check_arguments(function: Function, args: List[Any], kwargs: Dict[str, Any]) -> None:
    try:
        # A decorator may supply arguments, so the outermost function is the one to satisfy.
        inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError as error:
        raise WrongArguments(str(error)) from None


class Server:
    def __init__(self, loader: Type[Loader] = Loader) -> None:
        self._loader = loader(self._globals_for)
        self._functions = Functions(self._loader)
        self._initialized: Set[ModuleType] = set()

    def _globals_for(self, kind: str) -> Dict[str, Any]:
        common = {
            "__salt__": self._functions,
            "__utils__": Utils(self._loader),
            "__grains__": shared.grains,
            "__pillar__": shared.pillar,
            "__opts__": shared.opts,
            "__context__": shared.context,
        }
        if kind == "engines":
            return {**common, "__runners__": Runners()}
        return {**common, "__states__": States()} if kind == "states" else common

    def _function(self, source: Source, name: str) -> Function:
        function = self._loader.open(source).functions.get(name.rpartition(".")[2])
        if function is None:
            raise Refusal(f"{source['path']} no longer offers {name}")
        return function

    def begin_sync(self) -> None:
        shared.is_syncing = True
        self._loader.forget()

    def end_sync(self) -> None:
        shared.is_syncing = False
        self._functions.described.clear()

    def describe(self, source: Source) -> List[Dict[str, Any]]:
        loaded = self._loader.open(source)
        is_state = source["kind"] == "states"
        outputters = getattr(loaded.module, "__outputter__", {})
        offered = {name: each for name, each in loaded.functions.items() if not (is_state and name in STATE_HOOKS)}
        if source["kind"] == "modules":
            self._functions.described.update({f"{loaded.name}.{name}": each for name, each in offered.items()})
        return [
            {
                **member_of(f"{loaded.name}.{name}", function, is_state and "mod_watch" in loaded.functions),
                "outputter": outputters.get(name) or outputters.get(getattr(function, "__name__", None)),
            }
            for name, function in offered.items()
        ]

    def call(self, source: Source, name: str, args: List[Any], kwargs: Dict[str, Any], job: Dict[str, Any]) -> Any:
        function = self._function(source, name)
        refuse_unheeded_dry_run(function, kwargs)
        if _takes_any_keyword(inspect.signature(function)):
            kwargs = {**{f"__pub_{key}": value for key, value in job.items()}, **kwargs}
        _check_arguments(function, args, kwargs)
        outer_retcode = shared.context.pop("retcode", 0)
        try:
            value = function(*args, **kwargs)
            # A generator runs only when it is read, and may set the return code.
            return [list(value) if inspect.isgenerator(value) else value, shared.context.get("retcode", 0)]
        finally:
            shared.context["retcode"] = outer_retcode

    def hook(self, source: Source, name: str, args: List[Any], kwargs: Dict[str, Any]) -> List[Any]:
        """Calls a function of a plug-in, such as a beacon. The list is empty if there is none of that name."""
        user_paths.add(source["path"])
        hook = name.rpartition(".")[2]
        function = self._loader.open(source).functions.get(hook)
        if function is None:
            return []
        _check_arguments(function, args, kwargs)
        value = function(*args, **kwargs)
        if hook == "ext_pillar":
            # It may have changed the pillar that it was given.
            return [value, args[1]]
        # What the others return has no reader, and need not be data.
        return [value if hook in ("beacon", "validate") or source["kind"] == "sdb" else None]

    def state(
        self, source: Source, name: str, args: Dict[str, Any], low: Dict[str, Any], saltenv: str, test: bool
    ) -> Any:
        loaded = self._loader.open(source)
        function = self._function(source, name)
        refuse_unheeded_dry_run(function, args)
        with running_state(loaded.module, low, saltenv, test):
            prepare = loaded.functions.get("mod_init")
            if prepare and loaded.module not in self._initialized and prepare(low):
                self._initialized.add(loaded.module)
            if name.endswith(".mod_watch") and not _takes_any_keyword(inspect.signature(function)):
                # It serves every function of its module, and need not name all their arguments.
                return function(**arguments_for(function, {}, {**low, **args}))
            return function(**arguments_for(function, args, low))

    def grains(self, source: Source) -> Dict[Any, Any]:
        found: Dict[Any, Any] = {}
        try:
            loaded = self._loader.open(source)
        except Declined:
            return found
        for name, function in loaded.functions.items():
            try:
                parameters = inspect.signature(function).parameters
                if any(_is_required(each) for each in parameters.values() if each.name != "grains"):
                    continue  # A helper, which no caller of grains could ever call.
                more = function(grains={**shared.grains, **found}) if "grains" in parameters else function()
            except Exception as error:
                logging.getLogger(loaded.module.__name__).error("The grains of %s failed: %s", name, explain(error))
                found.setdefault("_errors", []).append(name)
                continue
            if isinstance(more, dict) and shared.opts.get("grains_deep_merge"):
                update(found, more)
            elif isinstance(more, dict):
                found.update(more)
        return found

    def render(self, text: str, path: str, root: str, variables: Dict[str, Any]) -> Any:
        self._loader.use_root(root)
        user_paths.add(path)
        given = {
            **self._globals_for("renderers"),
            "__env__": variables.get("saltenv"),
            "__sls__": variables.get("sls", ""),
            "__file__": variables.get("tplpath", path),
            "salt": self._functions,
            "grains": shared.grains,
            "pillar": shared.pillar,
            "opts": shared.opts,
            **variables,
        }
        namespace = {"__name__": "template", **given}
        exec(compile(text, path, "exec"), namespace)
        # As in Salt, these win over what the file has assigned or imported.
        namespace.update(given)
        run = namespace.get("run")
        if not callable(run):
            raise Refusal(f"{path} has no function run()")
        return run()


def serve(server: object) -> None:
    link = Link(lambda request, details: getattr(server, request)(**details))
    shared.ask = link.ask
    forward_logging(link)
    link.serve()


def main() -> None:
    serve(Server())
