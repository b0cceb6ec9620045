"""What the README and docs/ show runs, and gives what they say."""

import re
from itertools import pairwise

import numpy as np
import pytest

from support.commands import metadata, read_csv
from support.companion import ROOT
from support.manual import run_page, tokens

IN_DOCS = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))
PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", *IN_DOCS]


def acquires_the_sky(folder, printed):
    sent = {row["satellite"] for row in read_csv(folder / "sky.truth.csv")}
    assert set(re.findall(r"(?m)^B1I +(C\d\d)", printed)) == sent != set()


def finds_the_stronger_signals(folder, printed):
    trials = dict(re.findall(r"(?m)^(\d+),10,(\d+),0$", printed))
    assert int(trials["32"]) < int(trials["35"]) <= int(trials["38"]) == 10


def solves_the_track(folder, printed):
    fix = next(line for line in printed.splitlines() if re.match(r"\d{4}\b", line)).split()[2:5]
    true = [read_csv(folder / "drive.track.csv")[0][key] for key in ("x_m", "y_m", "z_m")]
    assert np.linalg.norm(np.array(fix, float) - np.array(true, float)) < 0.05


def records_both_systems(folder, printed):
    for name, signals in (("gps", {"L1CA"}), ("both", {"B1I", "L1CA"})):
        assert {row["signal"] for row in read_csv(folder / f"{name}.truth.csv")} == signals


def follows_the_log(folder, printed):
    assert metadata(folder / "drive")["global"]["gnsslab:scenario"]["duration_s"] == pytest.approx(
        0.2
    )


def linearises(folder, printed):
    before, after = re.search(r"(?m)^ACLR +(\S+) +(\S+)", printed).groups()
    assert float(after) < float(before) - 10
    assert len(list(folder.glob("dpd.*.png"))) == 3
    assert (folder / "tx2.sigmf-data").stat().st_size == 8 * len(np.load(folder / "tx.npy"))


def decodes_the_schedule(folder, printed):
    sent = [row["payload"] for row in read_csv(folder / "examples" / "rdss_schedule.csv")]
    assert re.findall(r"(?m) ok +(\w+)$", printed) == sent != []


def records_the_echo(folder, printed):
    rows = [row for row in read_csv(folder / "fade.truth.csv") if row["satellite"] == "C23"]
    direct, echo = (float(row["pseudorange_m"]) for row in rows)
    assert echo - direct == pytest.approx(73.3, abs=0.001)


def passes(folder, printed):
    assert re.search(r"(?i)\bpass\b", printed) and not re.search(r"(?i)\bfail\b", printed)
    assert (folder / "sky.verify.md").exists() and (folder / "sky.verify.png").exists()


def scores_the_log(folder, printed):
    assert "PASS: every limit is met" in printed and "PDOP" in printed
    made = "sky.png", "turn.score.png", "turn.xml", "sent.truth.obs"
    assert [name for name in made if not (folder / name).exists()] == []


def transmits(folder, printed):
    assert (
        re.findall(r"Sent (\S+) s, with 0 samples clipped and 0 underruns", printed) == ["0.2"] * 2
    )
    assert read_csv(folder / "run1.truth.csv") and re.search(r"(?m)^400000 0$", printed)


def finds_what_was_sent(folder, printed):
    sent = {row["satellite"] for row in read_csv(folder / "first.truth.csv")}
    assert set(re.findall(r"(?m)^(G\d\d) ", printed)) == sent != set()


def passes_the_drive(folder, printed):
    listed = set(re.findall(r"(?m)^\| G(\d\d) ", printed))
    tracked = re.findall(r"satellite=(\d+)", (folder / "drive.conf").read_text())
    assert len(listed) == 9 and len(listed & {prn.zfill(2) for prn in tracked}) == 6
    assert "PASS: every limit is met" in printed and (folder / "drive.score.png").exists()


def sends_the_rehearsed_sky(folder, printed):
    sent = {row["satellite"] for row in read_csv(folder / "london.truth.csv")}
    assert set(re.findall(r"(?m)^L1CA +(G\d\d)", printed)) == sent != set()
    assert "0 samples clipped and 0 underruns" in printed and "PASS" in printed


def loses_only_weak_bursts(folder, printed):
    by_level = re.findall(r"(\d+) to \d+ +(\d+) +(\d+)", printed.partition("  dB-Hz  ")[2])
    lossy = [int(level) for level, _, lost in by_level if int(lost)]
    assert lossy and max(lossy) < 42 < int(by_level[-1][0])


def gains_20_db(folder, printed):
    before, after = map(float, re.findall(r"(?m)^ +\+10\.\d+ +(\S+)", printed))
    assert before == pytest.approx(-44.1, abs=0.2) and after < before - 20


def finds_the_articles_satellite(folder, printed):
    assert re.search(r"(?m)^L1CA +G10", printed) and (folder / "surface.png").exists()


RESULTS = {
    "README.md": acquires_the_sky,
    "docs/acquisition.md": acquires_the_sky,
    "docs/examples.md": finds_the_stronger_signals,
    "docs/files.md": solves_the_track,
    "docs/gps.md": records_both_systems,
    "docs/motion.md": follows_the_log,
    "docs/papers.md": finds_the_articles_satellite,
    "docs/predistortion.md": linearises,
    "docs/radios.md": transmits,
    "docs/rdss.md": decodes_the_schedule,
    "docs/scenarios.md": records_the_echo,
    "docs/testing-a-receiver.md": scores_the_log,
    "docs/tutorials/first-flowgraph.md": finds_what_was_sent,
    "docs/tutorials/linearise-an-amplifier.md": gains_20_db,
    "docs/tutorials/load-test-bursts.md": loses_only_weak_bursts,
    "docs/tutorials/send-to-a-radio.md": sends_the_rehearsed_sky,
    "docs/tutorials/test-a-receiver.md": passes_the_drive,
    "docs/verify.md": passes,
}


@pytest.mark.parametrize("page", sorted({*PAGES, *RESULTS}))
def test_what_a_page_shows_runs(page, tmp_path, program, radio):
    printed = run_page(ROOT / page, ROOT / "examples", tmp_path, program, radio)
    if page in RESULTS:
        RESULTS[page](tmp_path, printed)


def anchors(page):
    titles = [text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    parts = (part for token in tokens(ROOT / page) for part in token.children or ())
    targets = (part.attrGet("href") or part.attrGet("src") or "" for part in parts)
    return [target for target in targets if target and "://" not in target]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= set(links("README.md"))
