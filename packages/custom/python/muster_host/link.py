"""The conversation with Muster: a JSON message on each line, and either side may ask while it is being asked."""

import itertools
import json
import os
import select
import threading
import time
from typing import Any, Callable, Dict, List

from salt.exceptions import CommandExecutionError

from . import shared
from .failures import describe_failure
from .wire import decode, encode

Message = Dict[str, Any]

INHERITED_DESCRIPTOR = 3
SECONDS_TO_EXIT = 1.0


class Link:
    def __init__(self, perform: Callable[[str, Dict[str, Any]], Any]) -> None:
        # A duplicate is not inherited, so the programs that a module starts cannot write to it.
        self._descriptor = os.dup(INHERITED_DESCRIPTOR)
        os.close(INHERITED_DESCRIPTOR)
        os.set_blocking(self._descriptor, True)
        self._input = os.fdopen(self._descriptor, "rb", closefd=False)
        self._output = os.fdopen(self._descriptor, "wb", closefd=False)
        self._perform = perform
        self._pid = os.getpid()
        self._writing = threading.RLock()
        self._news = threading.Condition()
        self._is_being_read = False
        self._open_requests: List[int] = []
        self._answers: Dict[int, Message] = {}
        self._questions = itertools.count(1)

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._pid

    def send(self, message: Message) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._writing:
            self._output.write(line)
            self._output.flush()

    def ask(self, question: str, **details: Any) -> Any:
        """Asks on behalf of the innermost request, and serves further requests until the answer is there."""
        if self.is_forked or not self._open_requests:
            raise CommandExecutionError("Muster can be called only during a call, and not from a forked process")
        with shared.keeping_test_flag():
            number = next(self._questions)
            self.send({"id": number, "ask": question, "within": self._open_requests[-1], "details": encode(details)})
            while self._take_turn(lambda: number in self._answers):
                pass
            answer = self._answers.pop(number)
        if "error" in answer:
            raise CommandExecutionError(answer["error"])
        return decode(answer["value"])

    def serve(self) -> None:
        threading.Thread(target=self._end_with_muster, daemon=True).start()
        while self._take_turn(lambda: False):
            pass

    def _take_turn(self, is_done: Callable[[], bool]) -> bool:
        """Handles one message, unless `is_done` first. One thread reads for all, so a long wait holds up no other."""
        with self._news:
            self._news.wait_for(lambda: is_done() or not self._is_being_read)
            if is_done():
                return False
            self._is_being_read = True
        try:
            message = self._receive()
            shared.replace(decode(message["shared"]))
            if "request" not in message:
                self._answers[message["id"]] = message
        finally:
            with self._news:
                self._is_being_read = False
                self._news.notify_all()
        if "request" in message:
            self._serve_request(message)
        return True

    def _end_with_muster(self) -> None:
        """A module that hangs, or has left threads running, must not outlive its job."""
        hangup = select.poll()
        hangup.register(self._descriptor, select.POLLHUP)
        hangup.poll()
        time.sleep(SECONDS_TO_EXIT)
        os._exit(0)

    def _receive(self) -> Message:
        line = self._input.readline()
        if not line.endswith(b"\n"):
            raise SystemExit(0)
        message: Message = json.loads(line)
        return message

    def _serve_request(self, message: Message) -> None:
        self._open_requests.append(message["id"])
        try:
            reply = {"value": encode(self._perform(message["request"], decode(message["details"])))}
        except BaseException as error:
            reply = describe_failure(error)
        finally:
            self._open_requests.remove(message["id"])
        if self.is_forked:
            os._exit(0)
        self.send({"id": message["id"], **reply})
