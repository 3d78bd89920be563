import time
from typing import Any, Dict, Iterator, Optional, Set, Tuple

from salt.exceptions import SaltClientError

from .. import _daemons

# A minion's entry, as `cmd_iter` gives it. None for a minion that will not return.
Ending = Tuple[str, Optional[Dict[str, Any]]]

_OPEN_OUTCOMES = ("waiting", "sent", "queued", "running")
_SECONDS_FOR_RESTART = 60


class Job:
    """Follows a published job, and tells of each of its minions once."""

    def __init__(self, connection: Dict[str, Any], jid: str) -> None:
        self._connection = connection
        self._cursor: Optional[str] = None
        self._away_since: Optional[float] = None
        self._silent: Set[str] = set()
        self.jid = jid
        self.is_done = False

    def read(self, wait: float) -> Iterator[Ending]:
        page = _daemons.ask("readJob", **self._connection, jid=self.jid, since=self._cursor, wait=wait)
        if page is None:
            self._wait_for_master(wait)
            return
        self._cursor, self._away_since, self.is_done = page["cursor"], None, page["done"]
        for each in page["outcomes"]:
            minion, result = each["id"], each.get("result")
            # One that is lost may still return while others are waited for.
            self._silent.discard(minion)
            if result:
                out = {"out": result["out"]} if result.get("out") else {}
                yield minion, {"ret": result["return"], "retcode": result["retcode"], "jid": self.jid, **out}
            elif each["outcome"] not in _OPEN_OUTCOMES:
                self._silent.add(minion)
        if self.is_done:
            yield from ((minion, None) for minion in sorted(self._silent))

    def _wait_for_master(self, wait: float) -> None:
        self._away_since = self._away_since or time.monotonic()
        if time.monotonic() - self._away_since > _SECONDS_FOR_RESTART:
            raise SaltClientError(f"The master went away during the job {self.jid}")
        time.sleep(min(wait, _daemons.PAUSE_WHILE_AWAY))
