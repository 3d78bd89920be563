"""What the clients for runners and for wheel functions share."""

import datetime
from typing import Any, Dict, Iterable, Mapping, Optional

from salt.exceptions import CommandExecutionError

from . import _daemons

_CREDENTIALS = ("eauth", "username", "password", "token")
_NOT_KEYWORDS = (*_CREDENTIALS, "client", "fun", "arg", "kwarg", "key", "print_event")


def login_in(given: Mapping[str, Any]) -> Optional[Dict[str, Any]]:
    """With credentials, a call has only the rights of their user."""
    return {name: given[name] for name in _CREDENTIALS if given.get(name)} or None


class MasterClient:
    client = ""
    tag_prefix = ""

    def __init__(self, opts: Optional[_daemons.Options] = None, context: Any = None) -> None:
        self.opts = opts

    def __enter__(self) -> "MasterClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """It holds no connection."""

    def _start(self, low: Mapping[str, Any], is_async: bool) -> Dict[str, Any]:
        kwarg = {name: value for name, value in low.items() if name not in _NOT_KEYWORDS}
        call = {"fun": low["fun"], "arg": list(low.get("arg") or ()), "kwarg": {**kwarg, **(low.get("kwarg") or {})}}
        address = _daemons.address_of("master", _daemons.options_of("master", self.opts))
        details = {"address": address, "kind": self.client, "call": call, "login": login_in(low), "async": is_async}
        started: Dict[str, Any] = _daemons.ask("runOnMaster", **details)
        return started

    def _run(self, low: Mapping[str, Any]) -> Dict[str, Any]:
        """Gives the data of the event that tells of its return."""
        ended = self._start(low, False)
        return {
            "fun": f"{self.client}.{low['fun']}",
            "jid": ended["jid"],
            "user": ended["user"],
            "fun_args": [*(low.get("arg") or ()), *([low["kwarg"]] if low.get("kwarg") else [])],
            "return": ended["result"]["return"],
            "success": ended["result"]["success"],
            "_stamp": datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None).isoformat(),
        }

    def _tag(self, jid: str) -> str:
        return f"salt/{self.tag_prefix}/{jid}"

    def call(self, fun: str, args: Iterable[Any], kwargs: Mapping[str, Any]) -> Any:
        """As a Python function would, it raises if it fails."""
        data = self._run({"fun": fun, "arg": args, "kwarg": kwargs})
        if not data["success"] and isinstance(data["return"], str):
            raise CommandExecutionError(data["return"])
        return data["return"]

    def cmd(
        self,
        fun: str,
        arg: Optional[Iterable[Any]] = None,
        pub_data: Any = None,
        kwarg: Optional[Mapping[str, Any]] = None,
        print_event: bool = True,
        full_return: bool = False,
    ) -> Any:
        return self.low(fun, {"arg": arg, "kwarg": kwarg}, full_return=full_return)

    def low(self, fun: str, low: Mapping[str, Any], print_event: bool = True, full_return: bool = False) -> Any:
        data = self._run({**low, "fun": fun})
        return data if full_return else data["return"]

    def cmd_async(self, low: Mapping[str, Any]) -> Dict[str, str]:
        jid = self._start(low, True)["jid"]
        return {"tag": self._tag(jid), "jid": jid}

    def asynchronous(self, fun: str, low: Mapping[str, Any], user: Any = None, pub: Any = None) -> Dict[str, str]:
        return self.cmd_async({**low, "fun": fun})
