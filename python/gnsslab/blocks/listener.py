"""A TCP port on this PC that takes commands and states, a JSON object a line, and answers each."""

import json
import re
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from ..core.errors import InputError, log
from .b1_source import Reply
from .runtime.json_lines import JsonLines, Request

_HOST = "127.0.0.1"
_MOST_CLIENTS, _MOST_UNANSWERED = 8, 1000
_WAIT_S = 1.0
_STATE_KEYS = {"ecef_m", "position", "velocity_m_s"}
_WEB_REQUEST = re.compile(rb"[A-Z]+ /")


class Listener(socketserver.ThreadingTCPServer):
    """Holds the port from now, and serves within a `with` block. Port 0 takes any that is free."""

    allow_reuse_address = True

    def __init__(self, port: int, submit: Callable[[Request, str, Reply], None]) -> None:
        self.submit, self.is_closing = submit, False
        self.seats = threading.Semaphore(_MOST_CLIENTS)
        try:
            super().__init__((_HOST, port), _Client)
        except OSError as error:
            raise InputError(
                f"port {port} cannot be used ({error.strerror}); give another"
            ) from None

    def __enter__(self) -> "Listener":
        threading.Thread(target=self.serve_forever, args=(0.1,), name="gnsslab-listener").start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_closing = True
        self.shutdown()
        self.server_close()


class _Client(socketserver.BaseRequestHandler):
    server: Listener

    def handle(self) -> None:
        self.request.settimeout(_WAIT_S)
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not self.server.seats.acquire(blocking=False):
            self._send({"event": "rejected", "reason": f"{_MOST_CLIENTS} clients are connected"})
            return
        self._answers: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._room = threading.Semaphore(_MOST_UNANSWERED)
        writer = threading.Thread(target=self._write, name="gnsslab-answers")
        writer.start()
        try:
            with suppress(OSError):
                self._read()
            for _ in range(_MOST_UNANSWERED):  # until all are answered
                self._await_room()
        finally:
            self._answers.put(None)
            writer.join()
            self.server.seats.release()

    def _read(self) -> None:
        lines, is_first = JsonLines(), True
        while not self.server.is_closing:
            try:
                data = self.request.recv(1 << 16)
            except TimeoutError:
                continue
            if is_first and _WEB_REQUEST.match(data):  # any web page can send one to this port
                return
            for request in lines.add(data) if data else lines.flush():
                is_state = isinstance(request, dict) and request.keys() & _STATE_KEYS
                if self._await_room():
                    self.server.submit(
                        request, "motion" if is_state else "control", self._answers.put
                    )
            if not data:
                return
            is_first = False

    def _await_room(self) -> bool:
        while not self.server.is_closing:
            if self._room.acquire(timeout=_WAIT_S):
                return True
        return False

    def _write(self) -> None:
        is_heard = True
        while answer := self._answers.get():
            is_heard = is_heard and self._send(answer)
            self._room.release()

    def _send(self, answer: dict[str, Any]) -> bool:
        try:
            self.request.sendall(json.dumps(answer).encode() + b"\n")
        except TimeoutError:
            log.warning("a client does not read its answers, so it gets no more")
        except OSError:
            pass  # it has gone, and what it sent is still obeyed
        else:
            return True
        return False
