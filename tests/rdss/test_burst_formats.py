"""Frames, and the files that define and schedule them."""

import binascii

import numpy as np
import pytest
from gnuradio.gnsslab import InputError
from gnuradio.gnsslab.rdss.burst_format import read_burst_format
from gnuradio.gnsslab.rdss.frames import Crc
from gnuradio.gnsslab.rdss.schedule import read_schedule
from gnuradio.gnsslab.rdss.settings import BandSettings

from support.decode import crc24q_holds


def format_from(folder, text):
    (folder / "f.toml").write_text(text)
    return read_burst_format(folder / "f.toml")


def test_the_default_frame_is_what_the_manual_says():
    symbols = read_burst_format().encode(b"\xa5\x01")
    assert len(symbols) == 480
    assert "".join(map(str, symbols[:64])) == f"{0x03142E76935641FB:064b}"
    bits = []
    for first, second in symbols[64:].reshape(-1, 2):
        past = [*bits[::-1], *[0] * 6]
        bits.append(first ^ past[0] ^ past[1] ^ past[2] ^ past[5])  # 171 octal
        assert second == bits[-1] ^ past[1] ^ past[2] ^ past[4] ^ past[5]  # 133 octal
    assert "".join(map(str, bits[:26])) == f"{2:010b}{0xA501:016b}"
    assert crc24q_holds(bits[:50])
    assert not any(bits[50:])
    assert read_burst_format().most_payload_bytes == 991


def test_a_crc_with_a_start_value_matches_the_standard_library():
    assert Crc(16, 0x1021, 0xFFFF).of(0x313233343536373839, 72) == binascii.crc_hqx(
        b"123456789", 0xFFFF
    )


def test_the_default_codes_are_a_gold_family():
    spectra = np.fft.fft(1.0 - 2.0 * read_burst_format().codes[[0, 31]])
    assert set(np.round(np.fft.ifft(spectra[0] * spectra[1].conj()).real)) == {-257, -1, 255}


@pytest.mark.parametrize(
    "text", ["0110\n1010\n", "# mine\r\n+1,-1,-1,+1\r\n\r\n-1; 1; -1; 1", "0 1 1 0\n1\t0\t1\t0"]
)
def test_codes_are_read_from_a_file_beside_the_format(tmp_path, text):
    (tmp_path / "my codes.txt").write_text(text, "utf-8-sig")
    assert format_from(tmp_path, "[codes]\nfile = 'my codes.txt'").codes.tolist() == [
        [0, 1, 1, 0],
        [1, 0, 1, 0],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chip_rate = 1e6", "nearest is 'chip_rate_hz'"),
        ("symbol_rate_hz = 7e3", "divide"),
        ("sync = '012'", "only 0 and 1"),
        ("sync = 101", "in quotes"),
        ("format_version = 2", "newer"),
        ("crc = 16", "must be a table"),
        ("[crc]\nbits = 16", "polynomial"),
        ("[coding]\npolynomials = [171, 133]", "0o171"),
        ("[codes]\npolynomials = [3, 10]", "square brackets"),
        ("[codes]\nfile = 'none.txt'", "does not exist"),
        ("longest_burst_s = 0.005\nshortest_burst_s = 0", "not one byte"),
        ("sync = ?", "line 1"),
    ],
)
def test_a_bad_format_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"f.toml.*{cause}"):
        format_from(tmp_path, text)


def schedule_from(folder, text):
    (folder / "s.csv").write_bytes(text.encode("utf-8-sig"))
    return read_schedule(folder / "s.csv", BandSettings())


@pytest.mark.parametrize(
    "text",
    [
        "id,time_s,subcarrier,payload\n007,0.5,-1,0aFF\n",
        "Load test 3\r\n\r\nID; Time_s; Subcarrier; Payload;\r\n007;0,5;-1;0x0aff;\r\n;;;;\r\n",
        '# note\npayload\tid\ttime s\tsubcarrier\tcode\n"0a ff"\t007\t5E-1\t-1.0\t',
    ],
)
def test_a_schedule_reads_the_same_however_it_was_saved(tmp_path, text):
    ((burst, _, keys),) = schedule_from(tmp_path, text)
    assert (burst.sample, burst.fraction, burst.subcarrier) == (12_500_000, 0, -1)
    assert (burst.payload, keys["id"]) == (b"\x0a\xff", "007")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time_s,payload\n0,aa\n\nsoon,bb", "line 4.*time_s"),
        ("time_s,payload\n0,abc", "line 2.*two digits"),
        ("time_s,payload\n0,", "line 2.*0 bytes"),
        ("time_s,payload\n0,5,aa", "line 2.*no column"),
        ('sample,payload\n"1,250",aa', "line 2.*thousands"),
        ("time_s,sample,payload\n0,0,aa", "line 2.*both"),
        ("time,payload\n0,aa", "'time' has no unit.*'time_s'"),
        ("0,aa", "no header"),
    ],
)
def test_a_bad_row_is_named_by_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        schedule_from(tmp_path, text)
