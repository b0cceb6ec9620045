"""Runs the product as a user does, and reads what it leaves."""

import csv
import json
import subprocess
import sys
from pathlib import Path

GNSSLAB = [sys.executable, "-m", "gnuradio.gnsslab"]


def run(arguments, **options):
    words = [str(word) for word in arguments]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)


def gnsslab(*arguments, **options):
    return run([*GNSSLAB, *arguments], **options)


def succeed(*arguments):
    result = gnsslab(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def read_csv(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def metadata(name):
    return json.loads(Path(f"{name}.sigmf-meta").read_text())
