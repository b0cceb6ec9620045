"""Runs the product as a user does, and reads what it leaves."""

import atexit
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

GNSSLAB = [sys.executable, "-m", "gnuradio.gnsslab"]


@cache
def forked_python():
    """Return a command like `python` that starts at once, with the libraries already imported.

    Use `sys.executable` where the point is what gets imported, or how the interpreter is set up.
    """
    folder = tempfile.mkdtemp()
    arguments = [str(Path(__file__).with_name("forks.py")), f"{folder}/socket"]
    server = subprocess.Popen(
        [sys.executable, "-u", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    with server.stdout:
        server.stdout.read()
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.wait)
    atexit.register(server.stdin.close)
    return (sys.executable, "-IS", *arguments)


def run(arguments, **options):
    words = [str(word) for word in arguments]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)


def python(*arguments, **options):
    """Run a script, `-m NAME` or `-c CODE`, in a fork unless the options need a new process."""
    search_path = options.get("env", os.environ).get("PYTHONPATH")
    is_new = "preexec_fn" in options or search_path != os.environ.get("PYTHONPATH")
    return run([*([sys.executable] if is_new else forked_python()), *arguments], **options)


def gnsslab(*arguments, **options):
    return python(*GNSSLAB[1:], *arguments, **options)


def succeed(*arguments):
    result = gnsslab(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def read_csv(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def metadata(name):
    return json.loads(Path(f"{name}.sigmf-meta").read_text())
