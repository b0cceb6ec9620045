#!/usr/bin/env python3
"""Drives `gnsslab transmit --trajectory live --listen PORT` round a circle, from rest.

Put your own vehicle in the place of `state`. It needs nothing but Python.
"""

import argparse
import json
import math
import socket
import sys
import time

INTERVAL_S, AHEAD_S = 0.02, 0.1
RADIUS_M, TOP_SPEED_M_S, PULLING_AWAY_S = 200, 20, 5


def state(place: list[float], driven_s: float) -> dict:
    """Return the position, and the velocity east, north and up."""
    speed = TOP_SPEED_M_S * (1 - math.exp(-driven_s / PULLING_AWAY_S))
    angle = (TOP_SPEED_M_S * driven_s - speed * PULLING_AWAY_S) / RADIUS_M
    east, north = RADIUS_M * (1 - math.cos(angle)), RADIUS_M * math.sin(angle)

    latitude, longitude, height = place
    squash = 1 - 0.00669438 * math.sin(math.radians(latitude)) ** 2  # of the WGS 84 ellipsoid
    latitude += math.degrees(north / (6_335_439 / squash**1.5 + height))
    parallel_m = (6_378_137 / squash**0.5 + height) * math.cos(math.radians(latitude))
    return {
        "position": [latitude, longitude + math.degrees(east / parallel_m), height],
        "velocity_m_s": [speed * math.sin(angle), speed * math.cos(angle), 0],
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("port", type=int)
parser.add_argument("--position", type=float, nargs=3, default=[30, 114, 50], help="the run's")
parser.add_argument("--duration", type=float, default=60, metavar="S")
options = parser.parse_args()

try:
    with socket.create_connection(("127.0.0.1", options.port)) as link, link.makefile() as answers:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def ask(keys: dict) -> dict:
            link.sendall(json.dumps(keys).encode() + b"\n")
            answer = json.loads(answers.readline() or sys.exit("the run has ended"))
            if answer["event"] == "rejected":
                sys.exit(f"rejected: {answer['reason']}")
            return answer

        first_s = ask({})["stream_time_s"] + AHEAD_S
        for step in range(round(options.duration / INTERVAL_S) + 1):
            driven_s = step * INTERVAL_S
            answer = ask({"time_s": first_s + driven_s, **state(options.position, driven_s)})
            # Each answer tells the stream's time, so this keeps to the radio's clock.
            time.sleep(max(first_s + driven_s - answer["stream_time_s"] - AHEAD_S, 0))
        print(f"{answer['states']} states were sent, {answer['late_states']} of them late")
except OSError as error:
    sys.exit(f"port {options.port}: {error.strerror}; is gnsslab transmit listening there?")
