"""The encoders against frames that real satellites sent."""

import json
import re

import pytest
from gnuradio.gnsslab.signals.coding import CRC_24Q, append_parity, encode_ldpc, ldpc_generator
from gnuradio.gnsslab.systems.beidou import coding
from gnuradio.gnsslab.systems.galileo.coding import encode_fnav_page, encode_inav_page
from gnuradio.gnsslab.systems.gps.cnav import encode_message
from gnuradio.gnsslab.systems.gps.coding import encode_lnav

from support.decode import layout, to_int


@pytest.fixture
def vectors(outside):
    return lambda name: json.loads(outside(f"signals/vectors/{name}.json").read_text())


def packed(name, fields):
    raw = {}
    for key, value in fields.items():
        piece = re.fullmatch(r"(\w+)\[\d+:(\d+)\]", key)
        if piece:
            raw[piece[1]] = raw.get(piece[1], 0) | value << int(piece[2])
        else:
            raw[key] = int(value, 2) if isinstance(value, str) else value
    return layout(name).pack(raw)


@pytest.mark.parametrize(("name", "count"), [("d1_subframes", 88), ("d2_subframes", 22)])
def test_d1_and_d2_subframes(vectors, name, count):
    assert len(vectors(name)) == count
    for one in vectors(name):
        bits = coding.encode_subframe(packed(one["layout"], one["fields"]))
        assert to_int(bits) == int(one["air_hex"], 16)


def test_lnav_subframes(vectors):
    assert len(vectors("lnav_subframes")) == 15
    for one in vectors("lnav_subframes"):
        bits = encode_lnav(packed(one["layout"], one["fields"]))
        assert to_int(bits) == int(one["air_hex"], 16)


def test_inav_pages(vectors):
    assert len(vectors("inav_pages")) == 50
    for one in vectors("inav_pages"):
        page = f"{int(one['logged_hex'], 16):0240b}"
        word = int(page[2:114] + page[122:138], 2)
        if one["layout"] not in ("IN_W16", "IN_RS"):  # which are not sent
            assert packed(one["layout"], one["fields"]) == word
        others = int(one["osnma"] + one["sar"] + one["spare"], 2)
        assert to_int(encode_inav_page(word, others, int(one["ssp"], 2))) == int(one["air_hex"], 16)


def test_bcnav1_frames(vectors):
    assert len(vectors("bcnav1_frames")) == 10
    for one in vectors("bcnav1_frames"):
        second = packed("C1_SF2", one["sf2_fields"])
        third = packed(one["sf3_layout"], one["sf3_fields"])
        symbols = coding.encode_frame(one["prn"], one["soh"], second, third)
        assert to_int(symbols) == int(one["air_hex"], 16)


def test_bcnav1_first_subframes(vectors):
    assert len(vectors("bcnav1_subframe1")) == 15
    for one in vectors("bcnav1_subframe1"):
        symbols = coding.encode_prn_and_soh(one["prn"], one["soh"])
        assert to_int(symbols) == int(one["logged_hex"], 16)


def test_received_ldpc_parity(vectors):
    assert len(vectors("bcnav1_ldpc_codewords")) == 2
    for one in vectors("bcnav1_ldpc_codewords"):
        generator = ldpc_generator(coding.__file__, 100 if one["layout"] == "C1_SF2" else 44)
        codeword = encode_ldpc(packed(one["layout"], one["fields"]), generator)
        assert to_int(codeword) == int(one["logged_codeword_hex"], 16)


def test_fnav_pages(vectors):
    assert len(vectors("fnav_pages")) == 15
    for one in vectors("fnav_pages"):
        symbols = encode_fnav_page(packed(one["layout"], one["fields"]))
        assert to_int(symbols) == int(one["air_hex"], 16)


def information(one, bits, sent):
    """Return a record's information bits: from its fields, if it is of a type that we send."""
    if int(one["layout"][-2:]) in sent:
        return packed(one["layout"], one["fields"])
    return int(one["logged_hex"], 16) >> 4 * len(one["logged_hex"]) - bits


def test_cnav_messages(vectors):
    assert len(vectors("cnav_messages")) == 8
    for one in vectors("cnav_messages"):
        message = append_parity(information(one, 276, (10, 11, 30, 33)), CRC_24Q)
        symbols = encode_message(int(one["previous_6_bits"], 2), message)
        assert to_int(symbols) == int(one["air_hex"], 16)


def test_bcnav2_frames(vectors):
    assert len(vectors("bcnav2_frames")) == 37
    for one in vectors("bcnav2_frames"):
        symbols = coding.encode_bcnav2_frame(information(one, 264, (10, 11, 30, 34, 40)))
        assert to_int(symbols) == int(one["air_hex"], 16)
