"""A flowgraph leaves the truth that `simulate` does, with or without its samples."""

import json
import re

import numpy as np
import pmt
import pymap3d
import pytest
from gnuradio import blocks, filter, gnsslab, gr

from support.commands import metadata, read_csv

SCENARIO = {
    "signals": "L1CA",
    "satellites": "G10,G21,G22,G32",
    "samp_rate": 2.6e6,
    "offset_s": 3,
    "trajectory": "circle,speed_m_s=30,radius_m=500",
    "truth_rate_hz": 100,
    "outages": {"from_s": 3.025, "until_s": 3.045},
    "backend": "cpu",
}
EVERYTHING = "rinex,track,nmea"


def record(name, source, *between, **settings):
    graph = gr.top_block()
    sink = gnsslab.recording_sink(path=name, keep_samples=False, export=EVERYTHING, **settings)
    graph.connect(source, *between, sink)
    gnsslab.run_flowgraph(graph)


def numbers(path):
    """The header says when it was written, and the truth file has rounded what is exported."""
    text = path.read_text().split("END OF HEADER")[-1]
    return [float(number) for number in re.findall(r"-?[\d.]+(?:E.\d+)?", text)]


@pytest.mark.parametrize("kept", [1, 2], ids=["whole", "resampled"])
def test_the_exports_are_those_of_simulate_and_can_be_scored(tmp_path, kept):
    made, sent = tmp_path / "made", tmp_path / "sent"
    gnsslab.simulate(output=made, duration_s=0.1, export=EVERYTHING, **SCENARIO)
    between = blocks.head(8, 260_000), filter.fir_filter_ccf(kept, [1])
    record(sent, gnsslab.b1_source(**SCENARIO), *between[:kept], samp_rate=2.6e6 / kept)

    assert not sent.with_suffix(".sigmf-data").exists()
    assert metadata(sent)["global"]["core:metadata_only"]
    for ending in ".track.csv", ".track.nmea":
        assert sent.with_suffix(ending).read_text() == made.with_suffix(ending).read_text()
    for ending in ".truth.obs", ".truth.nav":
        expected = numbers(made.with_suffix(ending))
        assert numbers(sent.with_suffix(ending)) == pytest.approx(expected, abs=0.0011, rel=0)
        assert len(expected) > 100
    for ending in ".track.csv", ".track.nmea":
        result = gnsslab.score(sent, sent.with_suffix(ending), max_horizontal_m=0.001)
        assert result["passed"] and result["fixes"] == 10


def test_a_run_that_was_killed_is_scored_as_far_as_its_truth_goes(tmp_path):
    name = tmp_path / "run"
    record(name, gnsslab.b1_source(**SCENARIO, duration_s=0.1))
    described = metadata(name)
    del described["global"]["gnsslab:data_bytes"]
    name.with_suffix(".sigmf-meta").write_text(json.dumps(described))
    result = gnsslab.score(name, name.with_suffix(".truth.obs"), max_range_error_m=0.002)
    assert result["passed"] and result["duration_s"] == pytest.approx(0.09, abs=1e-6)


def test_a_live_run_is_exported_and_scored_along_its_states(tmp_path):
    name, origin = tmp_path / "live", np.array(pymap3d.geodetic2ecef(30, 114, 50))
    source = gnsslab.b1_source(**SCENARIO | {"trajectory": "live", "duration_s": 0.1})
    for time_s in np.arange(2, 4, 0.1):
        state = {
            "time_s": time_s,
            "ecef_m": list(origin + np.array([0, 0, 9]) * time_s),
            "velocity_m_s": [0, 0, 9],
        }
        source._post(pmt.intern("motion"), pmt.intern(json.dumps(state)))
    record(name, source)
    z_m = [float(row["z_m"]) for row in read_csv(name.with_suffix(".track.csv"))]
    assert np.diff(z_m) == pytest.approx([0.09] * 9, abs=1e-3)
    assert gnsslab.score(name, name.with_suffix(".truth.obs"), max_range_error_m=0.002)["passed"]
    assert gnsslab.score(name, name.with_suffix(".track.nmea"), max_horizontal_m=0.002)["passed"]


def test_exports_without_a_gnss_source_are_refused(tmp_path):
    with pytest.raises(gnsslab.FlowgraphError, match="export needs a GNSS source"):
        record(tmp_path / "run", gnsslab.rdss_source(samp_rate=8e6, duration_s=0.01, backend="cpu"))
    assert not list(tmp_path.iterdir())
