"""JSON objects as text, a line each, from messages or a socket."""

import json
from typing import Any

import pmt

from ...core.errors import InputError
from .messages import payload_bytes

LONGEST_LINE = 4096  # bytes

Request = dict[str, Any] | InputError


def _parse(line: bytes) -> Request:
    if len(line) > LONGEST_LINE:
        return InputError(f"the line is over {LONGEST_LINE} bytes long")
    try:
        keys = json.loads(line)
    except (RecursionError, ValueError):
        keys = None
    if isinstance(keys, dict):
        return keys
    return InputError('it is no JSON object; send one a line, like {"cn0_dbhz": 40}')


class JsonLines:
    """Joins the pieces of a stream of lines. A whole object needs no newline after it."""

    def __init__(self) -> None:
        self._begun = b""
        self._is_skipping = False  # to the end of a line that is too long

    def add(self, data: bytes) -> list[Request]:
        found = []
        if (self._begun or self._is_skipping) and isinstance(_parse(data), dict):
            found = self.flush()  # so a bad datagram does not spoil the next
        *lines, self._begun = (self._begun + data).split(b"\n")
        if self._is_skipping:
            self._is_skipping = not lines
            lines, self._begun = lines[1:], self._begun if lines else b""
        found += [_parse(line) for line in lines if line.strip()]
        is_too_long = len(self._begun) > LONGEST_LINE
        if is_too_long or (self._begun and isinstance(_parse(self._begun), dict)):
            found += self.flush()
            self._is_skipping = is_too_long
        return found

    def flush(self) -> list[Request]:
        line, self._begun, self._is_skipping = self._begun, b"", False
        return [_parse(line)] if line.strip() else []

    def in_message(self, message: Any) -> list[Request]:
        """Take a dictionary, a pair of a key and its value, a symbol of JSON, or a PDU of it."""
        if pmt.is_symbol(message):
            whole = _parse(text := pmt.serialize_str(message)[3:])
            lines = JsonLines()
            return [whole] if isinstance(whole, dict) else lines.add(text) + lines.flush()
        payload = pmt.cdr(message) if pmt.is_pair(message) else message
        if pmt.is_u8vector(payload):
            return self.add(payload_bytes(payload))
        try:
            keys = pmt.to_python(message)
            return [dict([keys] if isinstance(keys, tuple) else keys)]  # a pair, from a Qt widget
        except (RuntimeError, TypeError, ValueError):
            return [InputError("it is neither a dictionary nor a pair of key and value, nor JSON")]
