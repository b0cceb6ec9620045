"""Simulated recordings, good and spoiled, made without starting a command."""

import shutil

import numpy as np
from gnuradio.gnsslab.io.formats import FORMATS
from gnuradio.gnsslab.io.recording import RecordingWriter

from .engines import simulation

ONE = {"signals": "B1I", "satellites": "C23", "samp_rate": 4e6, "cn0_dbhz": 50, "duration_s": 0.4}


def record(name, format="cf32", command=None, **settings):
    run, writer = simulation(backend="cpu", **settings), RecordingWriter(name, FORMATS[format])
    (engine,) = run.engines
    if command:
        run.control([command], 0)
    writer.describe(engine.metadata())
    writer.open()
    for first in range(0, total := engine.scenario.sample_count, 1 << 22):
        chunk = FORMATS[format].empty(min(1 << 22, total - first))
        engine.render_into(first, chunk)
        for _, rows in engine.epochs(first, len(chunk)):
            writer.add_truth(rows)
        writer.write(chunk)
    writer.close()
    return name


def spoiled(source, name, change):
    for suffix in (".sigmf-meta", ".truth.csv"):
        shutil.copy(f"{source}{suffix}", f"{name}{suffix}")
    samples = np.fromfile(f"{source}.sigmf-data", np.complex64)
    change(samples).astype(np.complex64, copy=False).tofile(f"{name}.sigmf-data")
    return name
