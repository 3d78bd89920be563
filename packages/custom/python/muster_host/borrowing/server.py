"""What Muster can ask of the host that runs in Salt's interpreter: all that it asks of the other, and to borrow."""

import inspect
import logging
import re
from typing import Any, Dict, List, Optional

from .. import shared
from ..loader import Loaded, Loader, Source
from ..server import STATE_HOOKS, Server, member_of, serve
from ..tables import Runners, States
from . import rendering, salts, stand_ins
from .files import OnFirstUse
from .lender import Lender, origin_of

MENTIONS_DRY_RUN = re.compile(r"""["']test["']|__states__""")


class Progress:
    """A runner's `__jid_event__`."""

    def fire_event(self, data: Any, tag: str) -> bool:
        logging.getLogger("salt.runners").info("%s: %s", tag, data)
        return True


class BorrowingLoader(Loader):
    """Loads custom modules as ever, and those that are `lent` through Salt's own loader."""

    _lender: Optional[Lender] = None

    @property
    def lender(self) -> Lender:
        # Not before the first request, which brings the options.
        self._lender = self._lender or Lender(self._globals_for)
        return self._lender

    def open(self, source: Source) -> Loaded:
        lender = self.lender
        if source.get("lent"):
            return lender.loaded(source["kind"], source["lent"], source["path"])
        return super().open(source)


class BorrowingServer(Server):
    _loader: BorrowingLoader

    def __init__(self) -> None:
        super().__init__(BorrowingLoader)
        stand_ins.install(self._functions, States(), {"salt.utils.mako": rendering.fetch_includes_through_muster})

    def _globals_for(self, kind: str) -> Dict[str, Any]:
        given = {**super()._globals_for(kind), "__proxy__": {}, "__file_client__": OnFirstUse()}
        if kind == "states":
            given["__serializers__"] = salts("loader").serializers(shared.opts)
        if kind == "runners":
            given.update(__jid_event__=Progress(), __runners__=Runners())
        return given

    def borrow(self, kind: str, module: str) -> Dict[str, Any]:
        """What Salt has of one module, or of all with `*`, and why it has no more."""
        files = self._loader.lender.files(kind, module)
        members: List[Dict[str, Any]] = []
        for file in files:
            for name, function in file.functions.items():
                lent, _, member = name.partition(".")
                if module not in ("*", lent) or (kind == "states" and member in STATE_HOOKS):
                    continue
                page = f"{name}{inspect.signature(function)}\n\n{inspect.getdoc(function) or ''}"
                members.append(
                    {
                        **member_of(name, function, f"{lent}.mod_watch" in file.functions and kind == "states"),
                        "outputter": getattr(function, "__outputter__", None),
                        "path": file.path,
                        "manual": f"Borrowed from {origin_of(file.path)}: {file.path}\n\n{page}".strip(),
                    }
                )
        declined = [] if members or module == "*" else files
        return {
            "members": members,
            "release": salts("version").__version__,
            "reasons": list(dict.fromkeys(reason or "it declines" for file in declined for reason in file.reasons)),
            "libraries": sorted({library for file in declined for library in file.libraries}),
        }

    def state(
        self, source: Source, name: str, args: Dict[str, Any], low: Dict[str, Any], saltenv: str, test: bool
    ) -> Any:
        module = self._loader.open(source).module
        if not source.get("lent"):
            return super().state(source, name, args, low, saltenv, test)
        if test and not MENTIONS_DRY_RUN.search(inspect.getsource(module)):
            comment = f"{name} would run. It was not asked what it would change, since its code has no dry run."
            return {"name": args["name"], "result": None, "changes": {}, "comment": comment}
        vars(module).update(__user__=shared.opts.get("user"), __instance_id__=str(id(self)))
        return super().state(source, name, args, low, saltenv, test)

    def stage(self, source: Source, data: Any, argline: str, variables: Dict[str, Any]) -> Any:
        function = self._function(source, "render")
        return rendering.render(self._loader.lender, source["lent"], function, data, argline, variables)


def main() -> None:
    serve(BorrowingServer())
