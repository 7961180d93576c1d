"""The results as a chart: how many times as fast as each peer tensel is on each workload."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.peers import TITLES
from bench.results import Results
from bench.tables import peers_of, races, speed_ups

MARKERS = dict(zip(TITLES, "os^Dv", strict=True))


def draw_chart(results: Results, threads: int, path: Path) -> None:
    shown = {group: entries for group, count, entries in races(results) if count == str(threads)}
    if not shown:
        raise ValueError(f"no group has been run with {threads} threads")
    sizes = [len(entries) for entries in shown.values()]
    figure = Figure(figsize=(8, 1.2 + 0.23 * sum(sizes) + 0.3 * len(sizes)), layout="constrained")
    panels = figure.subplots(len(shown), sharex=True, squeeze=False, height_ratios=sizes)[:, 0]
    legend = {}
    for panel, (group, entries) in zip(panels, shown.items(), strict=True):
        names = list(entries)
        for peer in peers_of(group, entries):
            ratios, colour = speed_ups(entries, peer), f"C{list(TITLES).index(peer)}"
            rows = [names.index(name) for name in ratios]
            (legend[TITLES[peer]],) = panel.plot(list(ratios.values()), rows, MARKERS[peer], color=colour)
        panel.set_title(group, loc="left", fontsize=10, fontweight="bold")
        panel.set_yticks(range(len(names)), names)
        panel.set_ylim(len(names) - 0.5, -0.5)
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}x")
        panel.axvline(1, color="black", linewidth=1)
        panel.grid(color="0.9")
    panels[-1].set_xlabel(f"The peer's time over tensel's, with {threads} threads: right of 1x, tensel is faster")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend), frameon=False)
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tensel"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
