"""Turns the logs of RTKLIB and of Android's GnssLogger into plain tables, line for line."""

import re
from collections.abc import Iterator
from typing import TextIO

from ...core.errors import InputError

RTKLIB_HEADER = re.compile(r"(?mi)^%\s+(GPST|UTC|JST)\W+(latitude|x-ecef|e-baseline).*\s+(\d{4}/)?")
ANDROID_HEADER = re.compile(r"(?mi)^#\s*Fix,Provider,")


def rtklib_table(file: TextIO, head: str, header: re.Match[str]) -> Iterator[str]:
    """RTKLIB heads a time's two fields with one word, and gives the datum in a comment."""
    if header[2].lower() == "e-baseline" or "=Tokyo" in head:
        raise InputError("it holds no WGS84 positions; have RTKLIB write those")
    times = ("date time_" if header[3] else "week tow_") + header[1].replace("JST", "local")
    for line in file:
        cells = line.replace(",", " ").replace(";", " ").split()
        if cells[:2] == ["%", header[1]]:
            names = " ".join([times, *cells[2:]]).replace("(d'\")", "")
            cells = [names.replace("height", "msl") if "/geodetic" in head else names]
        elif "(d'" in header[0] and line[0] != "%":  # degrees, minutes and seconds
            cells[2:8] = ":".join(cells[2:5]), ":".join(cells[5:8])
        yield " ".join(cells)


def android_table(file: TextIO) -> Iterator[str]:
    """Each provider's fixes stand among other records, with altitude above the ellipsoid."""
    for prefix in "fix,gps,", "fix,flp,", "fix,fused,", "fix,":
        is_there = any(line[:10].lower().startswith(prefix) for line in file)
        file.seek(0)
        if is_there:
            break
    for line in file:
        if line[0] == "#" and ANDROID_HEADER.match(line):
            yield re.sub("(?i),altitude", ",hae", line)
        else:
            yield line if line[:10].lower().startswith(prefix) else ""
