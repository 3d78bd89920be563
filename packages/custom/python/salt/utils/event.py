"""Listens to and fires on the bus of this machine's master or minion."""

import collections
import fnmatch
import logging
import re
import time
from typing import Any, Callable, Deque, Dict, Iterator, List, Mapping, Optional, Tuple

from .. import _daemons

log = logging.getLogger(__name__)

Event = Dict[str, Any]
Matcher = Callable[[str, str], bool]

_MATCHERS: Dict[str, Matcher] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "find": lambda tag, wanted: wanted in tag,
    "regex": lambda tag, wanted: re.match(wanted, tag) is not None,
    "fnmatch": fnmatch.fnmatch,
}
# Even a call that must not block has to ask.
_GLANCE_SECONDS = 0.01


def tagify(suffix: Any = "", prefix: str = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, (list, tuple)) else [suffix])]
    return "/".join(str(part) for part in parts if part)


class SaltEvent:
    """A listener has a position in the stream of events, so it misses none while it is busy or the master restarts."""

    def __init__(
        self,
        node: str,
        sock_dir: Optional[str] = None,
        opts: Optional[_daemons.Options] = None,
        listen: bool = True,
        **_: Any,
    ) -> None:
        self.node = node
        if sock_dir:
            opts = {**(opts or _daemons.own_options()), "__role": node, "sock_dir": sock_dir}
        self.opts = _daemons.options_of(node, opts)
        self._address = _daemons.address_of(node, self.opts)
        self._cursor: Optional[str] = None
        self._is_away = False
        self._unread: Deque[Event] = collections.deque()
        self._subscriptions: List[Tuple[str, Matcher]] = []
        self._kept: List[Event] = []
        if listen:
            self.connect_pub()

    def __enter__(self) -> "SaltEvent":
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def __iter__(self) -> Iterator[Event]:
        return self.iter_events()

    def connect_pub(self, timeout: Any = None) -> bool:
        if self._cursor is None:
            self._read(0)
        return self._cursor is not None

    def connect_pull(self, timeout: Any = None) -> bool:
        return True

    def destroy(self) -> None:
        self._cursor = None
        self._unread.clear()
        self._kept.clear()

    close_pub = destroy

    def _matcher(self, match_type: Optional[str]) -> Matcher:
        return _MATCHERS[match_type or self.opts.get("event_match_type") or "startswith"]

    def subscribe(self, tag: Optional[str] = None, match_type: Optional[str] = None) -> None:
        """Keeps such events for a later `get_event`, while one with another tag passes over them."""
        if tag is not None:
            self._subscriptions.append((tag, self._matcher(match_type)))

    def unsubscribe(self, tag: Optional[str], match_type: Optional[str] = None) -> None:
        self._subscriptions = [each for each in self._subscriptions if each != (tag, self._matcher(match_type))]
        self._kept = [event for event in self._kept if self._is_subscribed(event)]

    def _is_subscribed(self, event: Event) -> bool:
        return any(matches(event["tag"], tag) for tag, matches in self._subscriptions)

    def _read(self, wait: float) -> None:
        page = _daemons.ask("readEvents", address=self._address, since=self._cursor, wait=wait)
        if page is None and not self._is_away:
            log.warning("The %s is not running, so there are no events from it for now", self.node)
        self._is_away = page is None
        if page is None:
            time.sleep(min(wait, _daemons.PAUSE_WHILE_AWAY))
            return
        self._cursor = page["cursor"]
        self._unread.extend({"tag": event["tag"], "data": event["data"]} for event in page["events"])

    def _next(self, tag: str, matches: Matcher, seconds: float) -> Optional[Event]:
        for index, event in enumerate(self._kept):
            if matches(event["tag"], tag):
                return self._kept.pop(index)
        deadline, has_asked = time.monotonic() + seconds, False
        while True:
            while self._unread:
                event = self._unread.popleft()
                if matches(event["tag"], tag):
                    return event
                if self._is_subscribed(event):
                    self._kept.append(event)
            left = deadline - time.monotonic()
            if left <= 0 and has_asked:
                return None
            self._read(min(max(left, _GLANCE_SECONDS), _daemons.LONGEST_WAIT))
            has_asked = True

    def get_event(
        self,
        wait: float = 5,
        tag: str = "",
        full: bool = False,
        match_type: Optional[str] = None,
        no_block: bool = False,
        auto_reconnect: bool = False,
    ) -> Any:
        """The next event's data, or with `full` its tag too. None after `wait` seconds, of which 0 means for ever."""
        event = self._next(tag, self._matcher(match_type), 0 if no_block else wait or float("inf"))
        return event if full or event is None else event["data"]

    def get_event_noblock(self) -> Any:
        return self.get_event(full=True, no_block=True)

    def get_event_block(self) -> Any:
        return self.get_event(wait=0, full=True)

    def iter_events(
        self, tag: str = "", full: bool = False, match_type: Optional[str] = None, auto_reconnect: bool = False
    ) -> Iterator[Any]:
        while True:
            yield self.get_event(wait=0, tag=tag, full=full, match_type=match_type)

    def fire_event(self, data: Mapping[Any, Any], tag: str, timeout: Any = None) -> bool:
        if not str(tag):
            raise ValueError("An event needs a tag")
        if not isinstance(data, Mapping):
            raise ValueError(f"The data of an event must be a dictionary, not {data!r}")
        is_fired = bool(_daemons.ask("fireEvent", address=self._address, tag=str(tag), data=data))
        if not is_fired:
            log.error("The event %s was not fired, since the %s is not running", tag, self.node)
        return is_fired

    def fire_master(self, data: Any, tag: str, timeout: Any = None) -> bool:
        return self.fire_event({"tag": tag, "data": data, "events": None, "pretag": None}, "fire_master")


class MasterEvent(SaltEvent):
    def __init__(self, sock_dir: str, opts: Optional[_daemons.Options] = None, listen: bool = True, **_: Any) -> None:
        super().__init__("master", sock_dir, opts, listen)


class MinionEvent(SaltEvent):
    def __init__(self, opts: _daemons.Options, listen: bool = True, **_: Any) -> None:
        super().__init__("minion", None, opts, listen)


def get_event(
    node: str, sock_dir: Optional[str] = None, opts: Optional[_daemons.Options] = None, listen: bool = True, **_: Any
) -> SaltEvent:
    return SaltEvent("master" if node == "master" else "minion", sock_dir, opts, listen)


def get_master_event(opts: _daemons.Options, sock_dir: str, listen: bool = True, **_: Any) -> SaltEvent:
    return MasterEvent(sock_dir, opts, listen)
