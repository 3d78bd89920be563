"""Runs the master's runners."""

from typing import Any, Mapping

from ._own_jobs import MasterClient


class RunnerClient(MasterClient):
    client = "runner"
    tag_prefix = "run"

    def cmd_sync(self, low: Mapping[str, Any], timeout: Any = None, full_return: bool = False) -> Any:
        data = self._run(low)
        return {"tag": f"{self._tag(data['jid'])}/ret", "data": data} if full_return else data["return"]
