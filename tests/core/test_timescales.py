import random
from datetime import datetime, timedelta, timezone
from fractions import Fraction

import pytest
from gnuradio.gnsslab import InputError
from gnuradio.gnsslab.core.timescales import format_bdt, format_utc, parse_time


@pytest.mark.parametrize(
    "text",
    [
        "2023-03-12T00:00:04 BDT",
        "2023-03-12t00:00:18 gpst",
        "2023-03-12",
        " 2023-03-12 00:00 UTC ",
        "2023-03-12T08:00:00+08:00",
        "20230312T000000.000Z",
        datetime(2023, 3, 12, tzinfo=timezone.utc),
    ],
)
def test_spellings_of_one_instant_agree(text):
    assert parse_time("start", text) == 897 * 604800 + 4


@pytest.mark.parametrize(
    "text",
    [
        "2025/03/14,15:00:00",
        "14 Mar 2025 15:00",
        "March 14, 2025 3:00 pm",
        "14.03.2025 15:00:18 GPS",
        "3/14/2025 16:00 +01:00",
        "2025-3-14 15:00",
        "20250314T150000Z",
    ],
)
def test_other_spellings_of_a_date_are_read(text):
    assert format_utc(parse_time("start", text)) == "2025-03-14T15:00:00Z"


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%dT%H:%M:%S.%f", "%Y-%m-%d %H:%M", "%Y%m%dT%H%M%S", "%Y%m%dT%H%M", "%Y-%m-%dT%H"),
        *("%d.%m.%Y %H:%M:%S,%f", "%b %d, %Y %I:%M %p", "%Y/%m/%d %I:%M:%S %p", "%d-%b-%y %H:%M"),
    ],
)
@pytest.mark.parametrize("zone", ["", "Z", "+05:30", " -0330"])
def test_random_times_read_as_strptime_reads_them(spelling, zone):
    for rng in map(random.Random, range(30)):
        moment = datetime(2018, 1, 1) + timedelta(seconds=rng.uniform(0, 3e8))
        text = moment.strftime(spelling) + zone
        expected = datetime.strptime(text + "Z" * (not zone), spelling + " " * (" " in zone) + "%z")
        since_s = (expected - datetime(2006, 1, 1, tzinfo=timezone.utc)).total_seconds()
        assert float(parse_time("start", text)) == pytest.approx(since_s + 4, abs=1e-6), text


def test_fractions_are_kept_exactly():
    time = parse_time("start", "2023-03-12T00:00:00.000000000125")
    assert time % 1 == Fraction(125, 10**12)
    assert format_utc(time) == "2023-03-12T00:00:00.000000000125Z"
    assert parse_time("start", format_bdt(time)) == time


def test_a_leap_second_lies_between_two_utc_seconds():
    assert parse_time("start", "2017-01-01") - parse_time("start", "2016-12-31T23:59:59") == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("12/03/2023", "day or its month first"),
        ("2023", "ISO 8601"),
        ("2023-02-30", "ISO 8601"),
        ("2016-12-31T23:59:60", "leap second"),
        ("2005-12-31", "from 2006"),
        ("2023-03-12T00:00:00Z BDT", "both"),
    ],
)
def test_bad_times_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_time("start", text)
