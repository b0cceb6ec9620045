"""Every example, as installed, through Companion's own compiler. Its radio is a virtual one."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.dpd.coefficients import load_coefficients
from gnuradio.gnsslab.installation.locations import EXAMPLES

from support import gps
from support.commands import metadata, read_csv
from support.companion import ROOT, compile_once, run_script, run_window
from support.predistortion import band_power, lte, random_model, score
from support.vehicles import listening_source

IN_VIEW = sorted({row["satellite"] for row in gnsslab.B1Simulator(backend="cpu").truth()})


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    return compile_once(EXAMPLES.glob("*.grc"), tmp_path_factory, "examples")


def printed(script, folder, *arguments):
    result = run_script(script, folder, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def detected(text):
    lines = [line for line in text.splitlines() if "(detected . #t)" in line]
    return [re.search(r"satellite \. (\w+)", line)[1] for line in lines]


def test_no_example_goes_untested():
    names = {path.stem for path in (ROOT / "examples").iterdir() if path.suffix in (".grc", ".py")}
    assert names == set(re.findall(r'"(\w+)\.py"', Path(__file__).read_text()))


def test_b1_is_recorded_with_its_truth(compiled, tmp_path):
    printed(compiled / "b1_to_file.py", tmp_path, "-d", 1.1)
    assert (tmp_path / "b1i.sigmf-data").stat().st_size == 2 * 5_500_000
    assert metadata(tmp_path / "b1i")["captures"][0]["core:frequency"] == 1561.098e6
    assert [row["satellite"] for row in read_csv(tmp_path / "b1i.truth.csv")] == 2 * IN_VIEW


def test_a_file_is_acquired_even_before_the_user_has_one(compiled, tmp_path):
    text = run_window(compiled / "acquire_from_file.py", tmp_path, lambda text: "C63" in text)
    assert detected(text) == IN_VIEW != []


# Runs a window, and prints what its view's bars show each time that they are as wanted.
OPERATOR = """
import pathlib, runpy, signal, sys
signal.alarm(180)
from PyQt5 import Qt
application = Qt.QApplication([])
graph = runpy.run_path(sys.argv[1])[pathlib.Path(sys.argv[1]).stem]()
graph.start()
def await_bars(is_wanted):
    while not ((bars := graph.view._bars.levels) and is_wanted(bars)):
        application.processEvents(Qt.QEventLoop.WaitForMoreEvents)
    print(max(bar.true_dbhz or 0 for bar in bars), len(bars))
"""
CONTROLS = """
def near(level):
    return lambda bars: level in [bar.true_dbhz for bar in bars] and all(
        abs((bar.acquired_dbhz or 0) - (bar.true_dbhz or 0)) < 2 for bar in bars)
await_bars(near(45))
graph.set_cn0(50)
await_bars(near(50))
next(box for box in graph.findChildren(Qt.QCheckBox) if "Mute" in box.text()).click()
await_bars(lambda bars: "C23" not in [bar.satellite for bar in bars])
"""
BOTH_BANDS = """
await_bars(lambda bars: all(bar.is_searched for bar in bars))
print(*sorted({bar.signal for bar in graph.view._bars.levels if bar.acquired_dbhz}))
"""


def operated(script, steps, folder):
    pytest.importorskip("gnuradio.qtgui")
    (folder / "operate").write_text(f"{OPERATOR}{steps}graph.stop()\ngraph.wait()\n")
    return printed(folder / "operate", folder, script).splitlines()


def test_the_live_view_follows_the_controls(compiled, tmp_path):
    lines = operated(compiled / "b1_live.py", CONTROLS, tmp_path)
    assert lines == ["45.0 14", "50.0 14", "50.0 13"]


def test_each_signal_of_two_bands_is_found(compiled, tmp_path):
    lines = operated(compiled / "two_bands.py", BOTH_BANDS, tmp_path)
    assert lines[-1] == "B1C B2a E1 E5a L1CA L5"


def test_the_loopback_decodes_its_own_traffic(compiled, tmp_path):
    text = run_window(compiled / "rdss_loopback.py", tmp_path, lambda text: "pdu length" in text)
    assert "(crc_ok . #t)" in text


def test_the_loop_linearises_its_amplifier(compiled, tmp_path):
    run_window(compiled / "dpd_loop.py", tmp_path, lambda text: "finished" in text)
    assert score(load_coefficients(tmp_path / "dpd_loop.json"), lte(seed=1)).spurious < -70


def test_the_whole_bench_trains_and_decodes(compiled, tmp_path):
    def is_enough(text):
        return re.search("finished.*\n", text) and "(crc_ok . #t)" in text

    text = run_window(compiled / "whole_bench.py", tmp_path, is_enough)
    assert float(re.search(r"finished.*?aclr_db \. (\S+)\)", text)[1]) < -65


def test_a_radio_is_searched(compiled, tmp_path, radio):
    usrp, generator = radio("uhd", fifo_s=100), np.random.default_rng(1)
    samples = gps.l1ca(generator, 4e6, 500_000, 12, 45, 0, 900) + gps.noise(generator, 500_000)
    samples.astype(np.complex64).tofile(tmp_path / "radio.in")
    text = run_window(compiled / "acquire_from_uhd.py", tmp_path, lambda text: "G32" in text, usrp)
    assert set(detected(text)) == {"G12"}
    assert [(one["gain"], one["frequency"]) for one in usrp.events("receiving")] == [(0, 1575.42e6)]


def transmitted(usrp, script, *arguments, dtype=np.complex64):
    usrp.options["lockstep"] = 1
    result = usrp.python(script, "-r", usrp.address, *arguments)
    assert result.returncode == 0, result.stderr
    assert {one["gain"] for one in usrp.events("burst")} == {-10}
    return usrp.sent(dtype)


def test_b1_reaches_a_radio_at_its_lowest_gain(compiled, radio):
    sent = transmitted(radio("uhd"), compiled / "b1_uhd.py", "-d", 0.01, dtype=np.int16)
    expected = gnsslab.B1Simulator(samp_rate=25e6, center_freq=1568.26e6).render(0, 250_000, "ci16")
    assert np.array_equal(sent, [*expected.ravel(), 0, 0])


def test_predistorted_b1c_reaches_a_radio_at_its_lowest_gain(compiled, tmp_path, radio):
    model = random_model()
    (tmp_path / "dpd.json").write_text(json.dumps(model))
    sent = transmitted(radio("uhd"), compiled / "dpd_b1_uhd.py", "-c", "dpd.json", "-d", 0.01)
    b1c = gnsslab.B1Simulator(samp_rate=25e6, signals="B1C").render(0, 250_000)
    assert np.array_equal(sent, [*gnsslab.Predistorter(model).process(b1c), 0])


def test_gated_bursts_reach_a_radio_at_its_lowest_gain(compiled, radio):
    usrp = radio("uhd")
    samples = transmitted(usrp, compiled / "rdss_gated_uhd.py", "-d", 0.3)
    assert len(samples) > 750_000
    assert 0.05 < np.abs(samples).max() < 1
    assert usrp.events("burst")[-1]["frequency"] == 1615.68e6


def test_a_rate_that_the_radio_does_not_grant_stops_the_example(compiled, radio):
    usrp = radio("uhd", master_clock_hz=30.72e6)
    for name, *arguments in (["acquire_from_uhd.py"], ["b1_uhd.py", "-r", usrp.address]):
        result = usrp.python(compiled / name, *arguments)
        assert result.returncode == 1 and re.search("runs at (30.72|3.84) MS/s", result.stderr)


def table(text):
    return [list(map(float, row.values())) for row in csv.DictReader(text.splitlines())]


def test_the_sweep_finds_a_strong_signal_and_not_a_weak_one(tmp_path):
    text = printed(EXAMPLES / "sensitivity_sweep.py", tmp_path, "--cn0", 25, 42, "--trials", 4)
    assert table(text) == [[25, 4, 0, 0], [42, 4, 4, 0]]


def test_the_client_drives_a_listening_source(tmp_path):
    with listening_source() as (_, port):
        text = printed(EXAMPLES / "drive_live.py", tmp_path, port, "--duration", 0.3)
    assert text.startswith("16 states were sent")


def test_the_load_test_counts_its_bursts(tmp_path):
    text = printed(EXAMPLES / "burst_load_test.py", tmp_path, "--load", 100, "--duration", 0.05)
    ((_, sent, decoded, lost),) = table(text)
    assert sent == decoded > 2 and lost == 0


def test_training_cleans_what_is_then_transmitted(tmp_path):
    printed(EXAMPLES / "train_then_transmit.py", tmp_path, "--duration", 0.01)
    scenario = metadata(tmp_path / "linearised")["global"]["gnsslab:scenario"]
    wanted = gnsslab.B1Simulator(**scenario).render(0, 250_000)
    sent = np.fromfile(tmp_path / "linearised.sigmf-data", np.int16).astype(float).view(complex)
    error = sent / (np.vdot(wanted, sent) / np.vdot(wanted, wanted)) - wanted
    assert 10 * np.log10(np.var(error) / np.var(wanted)) < -55  # -25 without predistortion


@pytest.mark.slow
def test_the_loop_through_a_radio_gains_20_db_and_survives_an_overflow(radio, record_property):
    usrp = radio("uhd", lockstep=1, loopback=1, delay_samples=200_000, overflow_at=[500_000])
    usrp.options |= {"saturation": 0.8, "am_pm_rad": 0.3, "loop_gain": 0.5, "noise_rms": 1e-4}
    result = usrp.python(
        EXAMPLES / "dpd_radio_loop.py", "--radio", "type=soapy,driver=virtual", "--rate", "1e6"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"3 finished: .* delay 200000\.00", result.stdout)
    assert len(usrp.events("overflow")) == 1
    assert usrp.events("burst")[0]["gain"] == -10

    def aclr_db(sent):
        drive = abs(sent / 0.8) ** 2
        power = band_power(sent * (1 + drive**2) ** -0.25 * np.exp(0.3j * drive / (1 + drive)))
        return 10 * np.log10(max(power(-10e6, 9e6), power(10e6, 9e6)) / power(0, 9e6))

    before, after = aclr_db(usrp.sent()[:70_000]), aclr_db(usrp.sent()[-71_000:-1000])
    record_property("figures", f"{before:.1f} {after:.1f} {result.stdout}")
    assert after < before - 20
