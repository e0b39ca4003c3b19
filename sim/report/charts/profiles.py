"""What splitting one model between two devices costs: by cut, and by the link's rate."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.hardware.cuts import best_cuts, cut_names, stages_s
from sim.hardware.profile import Profile
from sim.hardware.replay import Split
from sim.report.charts.style import INK, PAGE_IN, PALETTE, new_figure, print_style, shorten

_MOST_LABELS = 30


@print_style()
def split_figure(split: Split, terminal: Profile, server: Profile, rate_bps: float) -> Figure:
    figure, (by_cut, by_rate) = new_figure(1, 2, width_in=PAGE_IN, height_in=3.0)
    _draw_latency_by_cut(by_cut, split, server.device, rate_bps)
    _draw_best_cut_by_rate(by_rate, split, server.device, rate_bps)
    ends = (f"{shorten(end.device, 24)} ({end.provenance.kind})" for end in (terminal, server))
    figure.suptitle(f"{shorten(terminal.model, 24)}: {' to '.join(ends)}, with no queueing")
    return figure


def _draw_latency_by_cut(axes: Axes, split: Split, server: str, rate_bps: float) -> None:
    cuts = range(len(split.upload_bits))
    parts_ms = 1e3 * np.array([stages_s(split, server, cut, rate_bps) for cut in cuts])
    total_ms = np.zeros(len(cuts))
    for label, part_ms, color in zip(
        ("terminal", "link", "server"), parts_ms.T, PALETTE, strict=False
    ):
        axes.bar(cuts, part_ms, bottom=total_ms, color=color, label=label)
        total_ms = total_ms + part_ms
    best = int(total_ms.argmin())
    marker_ms = total_ms[best] + 0.04 * total_ms.max()
    axes.plot(best, marker_ms, "v", color=INK, label=f"best, {total_ms[best]:.3g} ms")
    step = -(-len(cuts) // _MOST_LABELS)
    labels = _labels(split)[::step]
    axes.set_xticks(cuts[::step], labels, rotation=60, ha="right", rotation_mode="anchor")
    axes.set(xlabel="Cut", ylabel=f"Latency at {rate_bps / 1e6:g} Mbit/s (ms)")
    axes.set_ylim(0, 1.1 * total_ms.max() or 1)
    axes.grid(False, axis="x")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, handlelength=1)


def _draw_best_cut_by_rate(axes: Axes, split: Split, server: str, rate_bps: float) -> None:
    best = best_cuts(split, server)
    changes_mbps = [entry.from_bps / 1e6 for entry in best[1:]]
    marked_mbps = [*changes_mbps, rate_bps / 1e6]
    edges_mbps = [min(marked_mbps) / 10, *changes_mbps, max(marked_mbps) * 10]
    cuts, labels = [entry.cut for entry in best], _labels(split)
    rows = np.argsort(np.argsort(cuts))  # Evenly spaced, or a deep model's labels would overlap.
    axes.stairs(rows, edges_mbps, baseline=None, color=PALETTE[0], linewidth=1.5)
    axes.axvline(rate_bps / 1e6, color=INK, linestyle=":", linewidth=0.8)
    axes.set_yticks(rows, [labels[cut] for cut in cuts])
    axes.set(xscale="log", xlabel="Link rate (Mbit/s)", ylabel="Best cut")
    axes.set(xlim=(edges_mbps[0], edges_mbps[-1]), ylim=(-0.5, len(cuts) - 0.5))


def _labels(split: Split) -> list[str]:
    return [f"{cut} {shorten(name, 18)}" for cut, name in enumerate(cut_names(split))]
