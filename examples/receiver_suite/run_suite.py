#!/usr/bin/env python3
"""Runs each scenario of limits.csv through a receiver, scores its log, and writes JUnit.

The receiver is GNSS-SDR, unless --receiver gives a command of your own. Exits with 1 if any fails.
"""

import argparse
import csv
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from gnuradio import gnsslab

HERE = Path(__file__).resolve().parent
SAMPLES, LOG = "run.sigmf-data", "receiver.log"


def gnss_sdr_command(folder: Path, samp_rate: float) -> list[str]:
    """Give each satellite a channel. Left to search, GNSS-SDR falls far behind a file."""
    with (folder / "run.truth.csv").open(newline="") as file:
        prns = sorted({int(row["satellite"][1:]) for row in csv.DictReader(file)})
    keys = {
        "GNSS-SDR.internal_fs_sps": round(samp_rate),
        "SignalSource.sampling_frequency": round(samp_rate),
        "SignalSource.filename": SAMPLES,
        "PVT.nmea_dump_filename": LOG,
        "Channels_1C.count": len(prns),
        "Channels.in_acquisition": len(prns),
        **{f"Channel{n}.satellite": prn for n, prn in enumerate(prns)},
    }
    lines = "".join(f"{key}={value}\n" for key, value in keys.items())
    (folder / "run.conf").write_text((HERE / "gnss-sdr.conf").read_text() + lines)
    return ["gnss-sdr", "--config_file=run.conf", "--log_dir=."]


def own_command(template: str, places: dict[str, object]) -> list[str]:
    words = shlex.split(template)
    for name, value in places.items():
        words = [word.replace(f"{{{name}}}", str(value)) for word in words]
    return words


def receive(name: str, folder: Path, options: argparse.Namespace) -> None:
    """Make the samples, and leave the receiver's log of them."""
    scenario = HERE / f"{name}.toml"
    made = gnsslab.simulate(scenario=scenario, output=folder / "run", format=options.format)
    if options.receiver:
        places = {"samples": folder / SAMPLES, "log": folder / LOG, "folder": folder}
        rates = {"rate": f"{made['samp_rate']:.10g}", "center": f"{made['center_freq']:.10g}"}
        command = own_command(options.receiver, places | rates)
    else:
        command = gnss_sdr_command(folder, made["samp_rate"])
    (folder / LOG).write_bytes(b"")  # an earlier run's log must not be scored
    try:
        with (folder / "receiver.txt").open("w") as printed:
            subprocess.run(
                command,
                cwd=None if options.receiver else folder,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.STDOUT,
                timeout=options.timeout,
                check=True,
            )
    finally:
        if not options.keep_samples:
            (folder / SAMPLES).unlink()


def run(name: str, limits: dict[str, str], options: argparse.Namespace) -> ElementTree.Element:
    """Print a scenario's row of the summary, and return its JUnit test suite."""
    folder = options.output.resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    try:
        receive(name, folder, options)
        outputs = {"output": folder / "run.score", "junit": folder / "junit.xml"}
        result = gnsslab.score(folder / "run", folder / LOG, **limits, **outputs)
    except (gnsslab.InputError, OSError, subprocess.SubprocessError) as error:
        print(f"{name:20} ERROR  {error}", flush=True)
        suite = ElementTree.Element("testsuite", name=name, tests="1", failures="0", errors="1")
        case = ElementTree.SubElement(suite, "testcase", classname=name, name="run")
        ElementTree.SubElement(case, "error", message=str(error))
        return suite

    (folder / "score.json").write_text(json.dumps(result, indent=2))
    figures = [
        result[key] for key in ("ttff_s", "availability", "horizontal_p95_m", "vertical_p95_m")
    ]
    cells = "".join(f"{'-':>13}" if one is None else f"{one:13.2f}" for one in figures)
    failed = ", ".join(check["name"] for check in result["checks"] if not check["passed"])
    print(f"{name:20} {'FAIL' if failed else 'pass':6}{cells}  {failed}".rstrip(), flush=True)
    suite = ElementTree.parse(folder / "junit.xml").getroot()[0]
    suite.set("name", name)
    for case in suite.iter("testcase"):
        case.set("classname", name)
    return suite


def read_limits() -> dict[str, dict[str, str]]:
    """Return each scenario's keywords for gnsslab.score. An empty cell sets no limit."""
    with (HERE / "limits.csv").open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file) if "".join(row).strip()]
    names = [row[0] for row in rows]
    is_table = len(rows) > 1 and names[0] == "scenario" and len(set(map(len, rows))) == 1
    if not is_table or len(set(names)) < len(names):
        sys.exit("limits.csv needs commas, a first column headed scenario, and one whole row each")
    return {row[0]: dict(zip(rows[0][1:], row[1:], strict=True)) for row in rows[1:]}


def main() -> None:
    limits = read_limits()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"by default all: {', '.join(limits)}")
    parser.add_argument(
        "--receiver",
        metavar="COMMAND",
        help="reads {samples} and writes {log}; it may also use {rate}, {center} and {folder}",
    )
    parser.add_argument("--format", default="ci8", choices=("ci8", "ci16", "cf32"))
    parser.add_argument("-o", "--output", type=Path, default=Path("suite_results"))
    parser.add_argument("--timeout", type=float, default=3600, help="seconds, for each scenario")
    parser.add_argument("--keep-samples", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(limits):
        parser.error(f"limits.csv has no {min(unknown)}; choose from {', '.join(limits)}")
    if not options.receiver and (options.format != "ci8" or not shutil.which("gnss-sdr")):
        parser.error("install gnss-sdr 0.0.21 or later and keep to ci8, or give --receiver")

    titles = "first fix (s)", "availability", "horiz. (m)", "vertical (m)"
    print(f"{'scenario':27}{''.join(f'{title:>13}' for title in titles)}", flush=True)
    suites = ElementTree.Element("testsuites")
    for name in options.scenarios or limits:
        suites.append(run(name, limits[name], options))
        ElementTree.ElementTree(suites).write(options.output / "junit.xml", "utf-8", True)
    sys.exit(any(one.get(kind) != "0" for one in suites for kind in ("failures", "errors")))


if __name__ == "__main__":
    main()
