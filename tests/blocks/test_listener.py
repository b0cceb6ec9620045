"""The port of `transmit --listen`, on this PC's loopback."""

import json
import socket
import time
from contextlib import ExitStack

import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.blocks.listener import Listener

from support.vehicles import circle_state, listening_source


@pytest.fixture
def address():
    with listening_source() as address:
        yield address


def exchange(address, data):
    with socket.create_connection(address, timeout=60) as link, link.makefile() as answers:
        link.sendall(data)
        link.shutdown(socket.SHUT_WR)
        return [json.loads(line) for line in answers]


def test_each_line_is_answered_in_its_order(address):
    assert address[0] == "127.0.0.1"
    lines = [{"cn0_dbhz": 40, "id": "a"}, circle_state(2), {"cn0": 1, "id": 2**70}, [], {}]
    text = "\n".join([*map(json.dumps, lines), "x" * 100_000, '{"mute": true, "sample": 0}', "{"])
    answers = exchange(address, text.encode())
    events = [one["event"].replace("late", "applied") for one in answers]
    assert " ".join(events) == "applied applied rejected rejected time rejected applied rejected"
    assert (answers[0]["id"], answers[1]["states"]) == ("a", 1)
    assert "over 4096 bytes" in answers[5]["reason"]


def test_a_web_pages_request_is_not_obeyed(address):
    assert exchange(address, b'POST / HTTP/1.1\r\n\r\n{"mute": true}\n') == []


def test_a_client_that_outruns_the_source_is_held_back():
    waiting = []
    with ExitStack() as stack:
        listener = stack.enter_context(Listener(0, lambda *request: waiting.append(request)))
        links = [socket.create_connection(listener.server_address, 60)]
        stack.enter_context(links[0]).sendall(b"{}\n" * 1500)
        deadline = time.monotonic() + 60
        while len(waiting) < 1000:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        time.sleep(0.1)
        assert len(waiting) == 1000
        with pytest.raises(gnsslab.InputError, match="cannot be used"):
            Listener(listener.server_address[1], print)
