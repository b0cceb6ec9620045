"""Tells our keys, and slips for them, from those that other blocks put in a PDU."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from .settings import BurstKeys

# Those of GNU Radio's own blocks.
STOCK_KEYS = re.compile(
    r"(packet|pdu|frame)_(len|num)|burst_(time|index)|(system|wall_clock)_time|time_(type|delta_ms)"
    r"|sample_rate|rx_(time|rate|freq)"
)


@lru_cache(maxsize=1024)
def is_foreign_key(name: str) -> bool:
    word = name.lower()
    return not any(
        (len(word) > 2 and key.startswith(word))
        or SequenceMatcher(None, word, key).ratio() > (0.72 if word[:1] == key[0] else 0.85)
        for key in BurstKeys.described()
    )
