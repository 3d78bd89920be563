"""Runs the functions that manage the master itself, such as `key.accept`."""

from typing import Any, Mapping

from ._own_jobs import MasterClient


class WheelClient(MasterClient):
    client = "wheel"
    tag_prefix = "wheel"

    def cmd_sync(self, low: Mapping[str, Any], timeout: Any = None, full_return: bool = False) -> Any:
        data = self._run(low)
        tag = self._tag(data["jid"])
        return {"tag": tag, "data": {**data, "tag": tag}}

    def call_func(self, fun: str, **kwargs: Any) -> Any:
        return self.low(fun, kwargs)


Wheel = WheelClient
