"""The map of the network, with tracks and coverage, and the passes of its satellites."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Rectangle

from sim.report.chart import Chart
from sim.report.folder import ResultFolder
from sim.report.style import FAINT, INK, PAGE_IN, PALETTE, legend_above, new_figure, shorten
from sim.report.sweep import Lineup
from sim.report.wording import Scale, listed

MOST_MAPS = 6
MOST_NAMED = 10
MOST_TERMINAL_TRACKS = 60

_MARKERS = {"terminal": "o", "uav": "^", "server": "s"}
_SIDES = {
    (0, 1): ("center", "bottom"),
    (0, -1): ("center", "top"),
    (1, 0): ("left", "center"),
    (-1, 0): ("right", "center"),
}
_KIND_NAMES = {"terminal": "terminal", "uav": "UAV", "server": "server"}
_NODE_COLORS = [color for color in PALETTE if color != "#949494"]  # Grey means "not served".


@dataclass(frozen=True)
class Scene:
    """Where one point's nodes were in its first replication. Satellites are too far to draw."""

    nodes: pd.DataFrame
    """Indexed by name, with each node's colour: its own, or that of the node which serves it."""
    tracks: pd.DataFrame

    def looks_like(self, other: "Scene") -> bool:
        drawn = ["x_m", "y_m", "z_m", "serving"]
        return self.nodes.equals(other.nodes) and self.tracks[drawn].equals(other.tracks[drawn])

    @property
    def moving(self) -> list[str]:
        positions = self.tracks.groupby("node", sort=False)[["x_m", "y_m"]]
        moved = (positions.max() - positions.min()).any(axis=1)
        return [name for name in moved.index[moved] if name in self.nodes.index]


def read_scene(folder: ResultFolder, point: int) -> Scene:
    nodes = folder.nodes.frame(point, ["node", "kind", "x_m", "y_m", "z_m", "serving", "range_m"])
    nodes = (
        nodes[nodes["kind"].isin(list(_MARKERS))].dropna(subset=["x_m", "y_m"]).set_index("node")
    )
    hosts = nodes.index[nodes["kind"] != "terminal"]
    colors = {name: _NODE_COLORS[index % len(_NODE_COLORS)] for index, name in enumerate(hosts)}
    nodes["color"] = [
        colors.get(name) or colors.get(serving, FAINT) for name, serving in nodes["serving"].items()
    ]
    columns = ["time_s", "node", "x_m", "y_m", "z_m", "serving", "up"]
    if folder.tracks is None:
        return Scene(nodes, pd.DataFrame(columns=columns))
    return Scene(nodes, folder.tracks.frame(point, columns, optional=["battery_j"]))


def pictured(folder: ResultFolder) -> Lineup:
    """The lineup nearest to the focus among the points that have tracks, if any do."""
    return folder.sweep.lineup(folder.tracks.holds) if folder.tracks else folder.sweep.lineup()


def map_charts(folder: ResultFolder) -> Iterator[Chart]:
    lineup = pictured(folder)
    scenes: list[tuple[list[str], Scene]] = []
    for name, point in lineup.points.items():
        scene = read_scene(folder, point)
        if alike := [names for names, seen in scenes if seen.looks_like(scene)]:
            alike[0].append(name)
        elif len(scenes) < MOST_MAPS and len(scene.nodes[["x_m", "y_m"]].drop_duplicates()) > 1:
            scenes.append(([name], scene))
    if not scenes:
        return
    low, high = bounds([scene for _, scene in scenes], folder.area_m)
    scale = Scale("", "km", 1e-3) if max(high - low) >= 4000 else Scale("", "m")
    columns = 2 if len(scenes) == 4 else min(len(scenes), 3)
    rows = math.ceil(len(scenes) / columns)
    shape = (high - low)[1] / (high - low)[0]
    panel_in = (2.95 if columns < 3 else 2.1) * min(shape, 1.2)
    figure, grid = new_figure(
        rows, columns, height_in=0.65 + rows * (panel_in + 0.15), sharex=True, sharey=True
    )
    for spare in grid[len(scenes) :]:
        spare.remove()
    handles: dict[str, Artist] = {}
    for index, (axes, (names, scene)) in enumerate(zip(grid, scenes, strict=False)):
        handles |= _draw_scene(axes, scene, scale.factor)
        _name_hosts(axes, scene, scale.factor, low, high)
        if folder.area_m:
            width, height = np.array(folder.area_m) * scale.factor
            axes.add_patch(Rectangle((0, 0), width, height, color="#f4f4f4", zorder=0))
        xlim, ylim = np.column_stack([low, high]) * scale.factor
        axes.set(xlim=xlim, ylim=ylim, aspect="equal", xlabel=f"East ({scale.unit})")
        axes.set_ylabel(f"North ({scale.unit})" if index % columns == 0 else "")
        axes.grid(False)
        if len(scenes) > 1:
            title = f"{lineup.title}: {listed(names)}" if lineup.title else ", ".join(names)
            axes.set_title(shorten(title, 100 // columns))
    legend_above(figure, handles)
    caption = (
        f"The network at the start of the first replication{lineup.where}. A terminal has the "
        "colour of the node that serves it first, or is grey if none does."
    )
    if "track" in handles:
        caption += " Tracks cover the whole run."
    if len(scenes) > 1 and sum(len(names) for names, _ in scenes) < len(lineup.points):
        caption += " The remaining layouts are left out."
    yield Chart("map", "Map", caption, figure)


def bounds(
    scenes: list[Scene], area_m: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a view that holds every node at all times, with a margin."""
    tables = [table for scene in scenes for table in (scene.nodes, scene.tracks)]
    positions = np.concatenate([table[["x_m", "y_m"]].to_numpy(float) for table in tables])
    low, high = np.nanmin(positions, axis=0), np.nanmax(positions, axis=0)
    # A scenario that places its nodes itself may lie far from the area, or in one corner of it.
    if (
        area_m
        and max(high - low) > 0.25 * max(area_m)
        and (low < area_m).all()
        and (high > 0).all()
    ):
        low, high = np.minimum(low, 0), np.maximum(high, area_m)
    longest = max(*(high - low), 1)
    half = np.maximum(high - low, 0.4 * longest) / 2 + 0.06 * longest
    return (low + high) / 2 - half, (low + high) / 2 + half


def ground_range_m(nodes: pd.DataFrame) -> pd.Series:
    """The radius on the ground that each node covers, or NaN."""
    return nodes["range_m"].astype(float)


def _draw_scene(axes: Axes, scene: Scene, factor: float) -> dict[str, Artist]:
    nodes = scene.nodes.assign(x=scene.nodes["x_m"] * factor, y=scene.nodes["y_m"] * factor)
    handles: dict[str, Artist] = {}
    for kind, own in nodes.groupby("kind", sort=False):
        marker, is_terminal = _MARKERS[str(kind)], kind == "terminal"
        size = np.clip(900 / len(own), 1.5, 14) if is_terminal else np.clip(900 / len(own), 12, 48)
        axes.scatter(
            own["x"],
            own["y"],
            size,
            list(own["color"]),
            marker=marker,
            edgecolors="none" if is_terminal else INK,
            linewidths=0.5,
            zorder=3 if is_terminal else 4,
        )
        handles[_KIND_NAMES[str(kind)]] = Line2D(
            [], [], color=FAINT, marker=marker, ls="none", ms=5
        )
    handles |= _draw_tracks(axes, scene, factor) or _draw_association(axes, nodes)
    covering = nodes.assign(radius=ground_range_m(nodes) * factor).dropna(subset="radius")
    if len(covering):
        discs = [
            Circle((x, y), radius) for x, y, radius in covering[["x", "y", "radius"]].to_numpy()
        ]
        tints = [(color, 0.07) for color in covering["color"]]
        edges = [(color, 0.6) for color in covering["color"]]
        cover = PatchCollection(discs, facecolors=tints, edgecolors=edges, linestyles="--", lw=0.5)
        axes.add_collection(cover, autolim=False)
        handles["coverage"] = Patch(facecolor=(FAINT, 0.15), edgecolor=FAINT, linestyle="--")
    return handles


def _name_hosts(axes: Axes, scene: Scene, factor: float, low: np.ndarray, high: np.ndarray) -> None:
    """Label each UAV and server on the side where the label hides least and stays in view."""
    hosts = scene.nodes[scene.nodes["kind"] != "terminal"]
    if len(hosts) > MOST_NAMED:
        return
    span_m = max(high - low)
    taken = scene.nodes[["x_m", "y_m"]].to_numpy(float)
    for name, host in hosts.iterrows():
        text = shorten(str(name), 18) + (f", {host['z_m']:.0f} m" if host["kind"] == "uav" else "")
        here = host[["x_m", "y_m"]].to_numpy(float)
        half = np.array([0.009 * len(text), 0.022]) * span_m
        centres = here + np.array(list(_SIDES)) * (half + 0.025 * span_m)
        hidden = (np.abs(taken - centres[:, None]) < 1.2 * half).all(axis=2).sum(axis=1)
        outside = ((centres - half < low) | (centres + half > high)).any(axis=1)
        best = int(np.argmin(hidden + len(taken) * outside))
        (east, north), (ha, va) = list(_SIDES.items())[best]
        label = axes.annotate(
            text, tuple(here * factor), (5 * east, 5 * north), textcoords="offset points"
        )
        label.set(fontsize=7, ha=ha, va=va, zorder=5, in_layout=False)
        taken = np.vstack([taken, centres[best] + np.outer([-0.8, 0, 0.8], [half[0], 0])])


def _draw_association(axes: Axes, nodes: pd.DataFrame) -> dict[str, Artist]:
    served = nodes[nodes["serving"].isin(nodes.index)]
    if served.empty:
        return {}
    ends = [served[["x", "y"]], nodes.loc[served["serving"], ["x", "y"]]]
    links = list(np.stack(ends, axis=1))
    width = 0.6 if len(served) < 200 else 0.15
    axes.add_collection(LineCollection(links, colors=list(served["color"]), lw=width, alpha=0.6))
    return {"uplink": Line2D([], [], color=FAINT, linewidth=0.6)}


def _draw_tracks(axes: Axes, scene: Scene, factor: float) -> dict[str, Artist]:
    moving = scene.nodes.loc[scene.moving]
    is_terminal = moving["kind"] == "terminal"
    moving = pd.concat([moving[is_terminal].head(MOST_TERMINAL_TRACKS), moving[~is_terminal]])
    if moving.empty:
        return {}
    positions = scene.tracks[["x_m", "y_m"]].to_numpy(float) * factor
    rows = scene.tracks.groupby("node").indices
    on_ground = moving["kind"] == "terminal"
    axes.add_collection(
        LineCollection(
            [positions[rows[name]] for name in moving.index],
            colors=list(moving["color"].mask(on_ground, FAINT)),
            linewidths=np.where(on_ground, 0.4, 1.0 if len(moving) < 100 else 0.5),
        )
    )
    return {"track": Line2D([], [], color=FAINT)}


def pass_charts(folder: ResultFolder) -> Iterator[Chart]:
    if folder.passes is None:
        return
    lineup = folder.sweep.lineup(folder.passes.holds)
    if not lineup.points:
        return
    point = next(iter(lineup.points.values()))
    passes = folder.passes.frame(
        point, ["time_s", "satellite", "elevation_deg", "min_elevation_deg"]
    )
    least_deg = passes["min_elevation_deg"].min()
    elevations = passes.pivot_table("elevation_deg", "time_s", "satellite")
    # Instants with no satellite in the sky have no rows; put one back in each such gap.
    times_s = elevations.index.to_numpy(float)
    step_s = np.diff(times_s).min(initial=folder.manifest.duration_s)
    gaps_s = times_s[:-1][np.diff(times_s) > 1.5 * step_s] + step_s
    elevations = elevations.reindex(np.union1d(times_s, gaps_s))

    end_s = max(times_s[-1], folder.manifest.duration_s)
    scale = time_scale(end_s)
    times = elevations.index.to_numpy(float) * scale.factor
    usable = [name for name in elevations if elevations[name].max() >= least_deg]
    figure, (axes,) = new_figure(width_in=PAGE_IN, height_in=2.2)
    axes.plot(times, elevations, color="#c8c8c8", linewidth=0.6)
    for index, name in enumerate(usable):
        color, elevation = _NODE_COLORS[index % len(_NODE_COLORS)], elevations[name]
        axes.plot(times, elevation.where(elevation >= least_deg), color=color, linewidth=1.3)
        if len(usable) <= 2 * MOST_NAMED:
            peak = (elevation.idxmax() * scale.factor, elevation.max())
            along = elevation.idxmax() / end_s
            side = "left" if along < 0.05 else "right" if along > 0.95 else "center"
            label = axes.annotate(shorten(str(name), 18), peak, (0, 3), textcoords="offset points")
            label.set(color=color, fontsize=7, horizontalalignment=side, in_layout=False)
    limit = axes.axhline(least_deg, color=INK, linestyle="--", linewidth=0.7)
    axes.set(xlabel=scale.label, ylabel="Elevation (°)", ylim=(0, 95), yticks=range(0, 91, 15))
    axes.set_xlim(0, end_s * scale.factor)
    legend_above(
        figure,
        {
            "in reach": Line2D([], [], color=_NODE_COLORS[0], linewidth=1.3),
            "too low": Line2D([], [], color="#c8c8c8", linewidth=0.6),
            f"minimum elevation, {least_deg:g}°": limit,
        },
    )
    caption = (
        "Satellites above the horizon of the first node that links to them, in the first "
        f"replication{folder.sweep.where(point)}."
    )
    yield Chart("passes", "Satellite passes", caption, figure)


def time_scale(duration_s: float) -> Scale:
    if duration_s > 3 * 3600:
        return Scale("Time", "h", 1 / 3600)
    return Scale("Time", "min", 1 / 60) if duration_s >= 600 else Scale("Time", "s")
