"""For `muster check`: which of some names the installed Salt has. It calls none of them. Reads JSON, and writes it."""

import json
import logging
import os
import re
import sys
from typing import Any, Dict, Optional, Set

from salt.exceptions import CommandExecutionError

from .. import shared
from .lender import File, Lender, origin_of
from .server import BorrowingServer


def _defines(lender: Lender, kind: str, file: File, member: str) -> bool:
    """For a file that has declined here, and may load on the machine that needs it."""
    loader = lender.loader(kind)
    module = loader.module_of(file.stem)
    if module is None:
        return re.search(rb"(?m)^def %s_?\(" % re.escape(member.encode()), loader.text_of(file.stem)) is not None
    aliases = getattr(module, "__func_alias__", {})
    own = (name for name, each in vars(module).items() if callable(each) and not name.startswith("_"))
    return any(aliases.get(name, name) == member for name in own)


def _verdict(lender: Lender, kind: str, name: str) -> Optional[Dict[str, Any]]:
    module, _, member = name.partition(".")
    files = lender.files(kind, module)
    found = [file for file in files if name in file.functions]
    found = found or [file for file in files if not file.functions and _defines(lender, kind, file, member)]
    if not found:
        return None
    file = min(found, key=lambda each: len(each.libraries))
    return {"origin": origin_of(file.path), "libraries": sorted(file.libraries), "loads": name in file.functions}


def main() -> None:
    # Whatever a module prints as it loads must not mix with the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    logging.disable()
    request = json.load(sys.stdin)
    own: Set[str] = set(request["functions"])
    shared.replace({"opts": {"id": "check"}, "grains": {"kernel": "Linux"}, "environment": {}})
    lender = BorrowingServer()._loader.lender

    def ask(question: str, name: str = "", **_: Any) -> Any:
        if question != "findFunction":
            raise CommandExecutionError("nothing is run during a check")
        return name in own or any(name in file.functions for file in lender.files("modules", name.partition(".")[0]))

    shared.ask = ask
    with answer:
        json.dump([_verdict(lender, kind, name) for kind, name in request["wanted"]], answer)
