"""The picture of a load test."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import beta

from ..io.plots import save_plot
from .scoring import Scored


def plot_score(scored: Scored, path: Path) -> None:
    score, figure = scored.score, Figure(figsize=(11, 3.8), layout="constrained")
    by_load, by_level, timing = figure.subplots(1, 3)
    for axes, bins, label in (
        (by_load, score["loss_by_load"], "Bursts on the air"),
        (by_level, score["loss_by_cn0"], "C/N0 (dB-Hz)"),
    ):
        low, high, sent, lost = np.array([list(one.values()) for one in bins], float).T
        least = np.nan_to_num(beta.ppf(0.025, lost, sent - lost + 1))
        most = np.nan_to_num(beta.ppf(0.975, lost + 1, sent - lost), nan=1)
        spans = 100 * np.abs(np.array([least, most]) - lost / sent)
        axes.errorbar((low + high) / 2, 100 * lost / sent, spans, fmt="o-", capsize=3)
        # The wide interval of a bin with few bursts must not flatten the rest.
        top = 105 * max((lost / sent).max(), min(most.max(), 2 * np.median(most)))
        axes.set(xlabel=label, ylabel="Lost (%), with 95% intervals", ylim=(-top / 50, top))
    largest_s = score["timing_error_max_s"] or 0
    unit, scale = next(
        (unit, scale)
        for unit, scale in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("s", 1))
        if largest_s * scale < 5000 or scale == 1
    )
    timing.plot(scored.times_s, scored.errors_s * scale, ".", markersize=3)
    timing.set(xlabel="Time (s)", ylabel=f"Timing error ({unit})")
    if not len(scored.times_s):
        timing.text(0.5, 0.5, "No times to compare", ha="center", transform=timing.transAxes)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    figure.suptitle(
        f"{score['sent']} bursts sent: {score['lost']} lost, {score['false']} false, "
        f"{score['duplicates']} duplicates"
    )
    save_plot(figure, path)
