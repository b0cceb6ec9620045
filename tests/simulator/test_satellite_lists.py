"""Ranges of satellites, and whole systems."""

import pytest
from gnuradio.gnsslab import B1Simulator, InputError

SKY = {"samp_rate": 4e6, "signals": "L1CA,E1", "backend": "cpu"}


def sent(**settings):
    return {row["satellite"] for row in B1Simulator(**SKY | settings).truth()}


@pytest.mark.parametrize(
    "given", ["G01-G12,galileo", "g1-12 GALILEO", "G01 - G12; E01-E36", ["G01-G12", "Galileo"]]
)
def test_a_range_or_a_system_covers_whichever_are_in_view(given, caplog):
    expected = {name for name in sent() if name[0] == "E" or int(name[1:]) <= 12}
    assert sent(satellites=given) == expected and len(expected) > 8
    assert not caplog.records


def test_they_are_stored_as_they_were_meant():
    simulator = B1Simulator(**SKY, satellites="e11,GPS,e1-4")
    assert simulator.settings["satellites"] == ["E01-E04", "GPS", "E11"]
    whole, unnamed = (B1Simulator(**SKY, satellites=s).settings for s in ("GPS,Galileo", None))
    assert whole["noise_dbfs"] == unnamed["noise_dbfs"]


def test_conditions_take_them_too():
    assert sent(outages=[{"satellites": "GPS"}]) == {name for name in sent() if name[0] == "E"}
    assert sent(muted_satellites="E01-E36") == {name for name in sent() if name[0] == "G"}


def test_only_a_satellite_that_is_named_is_sent_while_unhealthy(merged_nav):
    real = {"nav": merged_nav, "signals": "E1", "mask_deg": -90}
    assert "E14" not in sent(**real, satellites="E10-E20")
    assert sent(**real, satellites="E10-E20,E14") == {"E14", *sent(**real, satellites="E10-E20")}


@pytest.mark.parametrize("given", ["G12-G01", "G01-E12", "G01-G99", "G01-", "GLONASS"])
def test_a_bad_range_is_refused(given):
    with pytest.raises(InputError, match=r"no satellite.*GPS PRNs run from 1 to 32"):
        sent(satellites=given)


def test_a_range_with_no_satellite_in_the_sky_is_refused():
    with pytest.raises(InputError, match="holds no C50-C55"):
        sent(satellites="C50-C55", signals="B1I")
