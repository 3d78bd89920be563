"""Sends what modules log to Muster's log."""

import logging
from typing import Any

from .link import Link

TRACE = 5
SEVERITIES = (
    (logging.CRITICAL, "fatal"),
    (logging.ERROR, "error"),
    (logging.WARNING, "warn"),
    (logging.INFO, "info"),
    (logging.DEBUG, "debug"),
)


class SaltLogger(logging.Logger):
    """Has the levels and the keyword that Salt adds."""

    def trace(self, message: object, *args: object, **options: Any) -> None:
        self.log(TRACE, message, *args, **options)

    garbage = trace

    def _log(self, *args: Any, **options: Any) -> None:
        options.pop("exc_info_on_loglevel", None)
        super()._log(*args, **options)


class Forwarder(logging.Handler):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        if self._link.is_forked:
            return
        severity = next((name for level, name in SEVERITIES if record.levelno >= level), "trace")
        try:
            self._link.send({"log": severity, "logger": record.name, "text": self.format(record)})
        except Exception:
            self.handleError(record)


def forward_logging(link: Link) -> None:
    # An installed Salt has set its own.
    if not hasattr(logging.getLoggerClass(), "trace"):
        logging.setLoggerClass(SaltLogger)
    logging.root.setLevel(TRACE)
    logging.root.addHandler(Forwarder(link))
