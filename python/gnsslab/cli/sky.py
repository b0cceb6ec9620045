"""gnsslab sky."""

import json
from pathlib import Path
from typing import Any

import click

from ..core.errors import log
from ..core.files import STANDARD_STREAM, check_output
from ..io.markdown import markdown_table
from ..io.outputs import RecordingName
from ..io.plots import check_plot_path
from ..io.provenance import files_in
from ..simulator.scenario import Scenario
from ..simulator.settings import RecordingSettings
from ..simulator.sky import SkyEpoch, SkySummary, SkySurvey
from .simulate import scenario_options

_DOPS = ("gdop", "pdop", "hdop", "vdop")


@click.command()
@click.option("--plot", type=Path, metavar="FILE", help="Draw it, as .png, .pdf or .svg.")
@click.option("--json", "wants_json", is_flag=True, help="Print the results as JSON.")
@click.option("-o", "--output", metavar="NAME", help="Draw it in NAME.sky.png.")
@scenario_options(RecordingSettings, "output")
def sky(plot: Path | None, wants_json: bool, output: str | None, **given: Any) -> None:
    """List a scenario's satellites, when they rise and set, and the DOP, without making samples.

    It takes the options of simulate. With no duration it looks one hour ahead.
    """
    settings = RecordingSettings.from_keywords(given)
    if output and output != STANDARD_STREAM and not plot:
        plot = RecordingName(output).path(".sky.png")
    if plot:
        check_plot_path(plot)
        check_output(plot, [settings.scenario, *files_in(settings.stored())])
    if len(settings.chosen_outputs) > 1:
        log.warning("this is the sky of output '%s'; --only chooses another", settings.output_name)
    survey = SkySurvey.of(Scenario(settings))
    summary = survey.summary()
    click.echo(json.dumps(summary, indent=2) if wants_json else _text(summary))
    if plot:
        from ..simulator.sky_plots import survey_plot  # Matplotlib is slow to import

        survey_plot(survey, summary, plot)
        click.echo(f"Wrote {plot}", err=True)


def _text(summary: SkySummary) -> str:
    epochs = summary["epochs"]
    passes = [["Satellite", "Signals", "Azimuth", "Elevation", "Highest", "Rises (s)", "Sets (s)"]]
    for one in summary["passes"]:
        angles = one["azimuth_deg"], one["elevation_deg"], one["highest_deg"]
        passes.append(
            [one["satellite"], ",".join(one["signals"])]
            + [f"{angle:5.1f}" for angle in angles]
            + ["" if s is None else f"{s:.0f}" for s in (one["rises_s"], one["sets_s"])]
        )
    worst = max(epochs, key=lambda epoch: epoch["pdop"] or float("inf"))
    shown = {"first": epochs[0], "worst": worst, "last": epochs[-1]}
    dops = [["", "Time (s)", "Satellites", *map(str.upper, _DOPS)]]
    dops += [[name, *_cells(epoch)] for name, epoch in shown.items()]
    title = f"From {epochs[0]['time_s']:.0f} s to {epochs[-1]['time_s']:.0f} s"
    return "\n".join(
        [f"{title} after {summary['start']}:\n", markdown_table(passes), markdown_table(dops)]
    ).rstrip()


def _cells(epoch: SkyEpoch) -> list[str]:
    dops = epoch["gdop"], epoch["pdop"], epoch["hdop"], epoch["vdop"]
    cells = ["no fix" if dop is None else f"{dop:.2f}" for dop in dops]
    return [f"{epoch['time_s']:.0f}", str(epoch["satellites"]), *cells]
