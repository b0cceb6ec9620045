"""Saves and damages tables at random, for the parsers' property tests."""

import gzip


def as_people_save(path, header, rows, rng):
    """Write rows whose floats and Decimals are numbers, and whose other cells are text."""
    delimiter = rng.choice(",;\t")
    mark = rng.choice(".,") if delimiter != "," else "."
    minus, case = rng.choice("-\N{MINUS SIGN}"), rng.choice([str, str.upper, str.title])
    quote_all, spare = rng.random() < 0.3, delimiter * rng.randrange(3)
    joint = delimiter + " " * (rng.random() < 0.3)

    def cell(value):
        text = value
        if not isinstance(value, str):
            text = str(value).replace(".", mark)
            text = minus + text[1:] if text.startswith("-") else text
        needs_quotes = quote_all or any(c in text for c in (delimiter, '"', "\n"))
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    lines = rng.choice([[], ["Bench 3 export", ""], ["# saved on Friday"]])
    for row in [[case(name) for name in header], *rows] if header else rows:
        lines.append(joint.join(map(cell, row)) + spare)
        if rng.random() < 0.1:
            lines.append(rng.choice(["", " ", delimiter * 3]))
    return save_text(path, "\n".join(lines), rng)


def save_text(path, text, rng):
    text = (text + "\n" * rng.randrange(3)).replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    path.write_bytes(gzip.compress(data) if rng.random() < 0.2 else data)
    return path


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        junk = [
            b"",
            b",",
            b'"',
            b"\n",
            b"-",
            b"\0",
            b"\xff",
            b"e999",
            b"nan",
            b"9" * 30,
            b":",
            b".",
        ]
        data[at : at + rng.choice([0, 1, 1, 5, 40, 10_000])] = rng.choice(junk)
    return bytes(data)
