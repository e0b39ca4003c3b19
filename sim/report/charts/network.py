"""The map of the network, with tracks and coverage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Rectangle

from sim.report.charts.chart import Chart
from sim.report.charts.style import FAINT, INK, NODE_COLORS, legend_above, new_figure, shorten
from sim.report.charts.world import read_routes, world_charts
from sim.report.folder import ResultFolder
from sim.report.labels import Scale, few, listed, prefixed

MOST_MAPS = 6
MOST_NAMED = 10
MOST_TERMINAL_TRACKS = 60
_FARTHEST_SPANS = 3
_WIDEST_M = 1e6

_SMALL: dict[str, Any] = {"fontsize": 7, "zorder": 5, "in_layout": False}
_MARKERS = {"terminal": "o", "uav": "^", "server": "s"}
_SIDES = {
    (0, 1): ("center", "bottom"),
    (0, -1): ("center", "top"),
    (1, 0): ("left", "center"),
    (-1, 0): ("right", "center"),
    (1, 1): ("left", "bottom"),
    (-1, 1): ("right", "bottom"),
    (1, -1): ("left", "top"),
    (-1, -1): ("right", "top"),
}
_COMPASS = (
    "east",
    "north-east",
    "north",
    "north-west",
    "west",
    "south-west",
    "south",
    "south-east",
)
_KIND_NAMES = {"terminal": "terminal", "uav": "UAV", "server": "server"}


@dataclass(frozen=True)
class Scene:
    """Where one point's nodes were in its first replication. Satellites are too far to draw."""

    nodes: pd.DataFrame
    """Indexed by name, with each node's colour: its own, or that of the node which serves it."""
    tracks: pd.DataFrame
    distant: dict[str, np.ndarray]
    """Servers that would shrink the rest to a dot, each with its offset from the rest in metres."""
    links: pd.DataFrame
    """The two ends of those that carried data, other than a terminal's to its cell."""

    def looks_like(self, other: "Scene") -> bool:
        drawn = ["x_m", "y_m", "z_m", "serving"]
        return self.nodes.equals(other.nodes) and self.tracks[drawn].equals(other.tracks[drawn])

    @property
    def shared_altitude(self) -> str:
        """Such as `120 m` if there are several UAVs and all start there, else empty."""
        altitudes = self.nodes["z_m"][self.nodes["kind"] == "uav"].astype(float).round()
        return f"{altitudes.iloc[0]:.0f} m" if len(altitudes) > altitudes.nunique() == 1 else ""

    @property
    def off_the_map(self) -> str:
        """Where the distant servers are, as a sentence, or empty."""
        places = [
            f"{shorten(name, 18)}, {prefixed('', 'm', offset).quantity(math.hypot(*offset))} "
            + _COMPASS[round(math.atan2(offset[1], offset[0]) / (math.pi / 4)) % 8]
            for name, offset in self.distant.items()
        ]
        return f"Off the map: {few(places, 2)}." if places else ""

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
    columns = ["time_s", "node", "x_m", "y_m", "z_m", "serving", "up"]
    tracks = pd.DataFrame(columns=columns)
    if folder.tracks is not None:
        tracks = folder.tracks.frame(point, columns, optional=["battery_j"])
    distant = _distant_servers(nodes)
    nodes = nodes.drop(list(distant))
    hosts = nodes.index[nodes["kind"] != "terminal"]
    colors = {name: NODE_COLORS[index % len(NODE_COLORS)] for index, name in enumerate(hosts)}
    nodes["color"] = [
        colors.get(name) or colors.get(serving, FAINT) for name, serving in nodes["serving"].items()
    ]
    links = read_routes(folder, point)
    links = links[links.isin(list(nodes.index)).all(axis=1)]
    kinds = links.map(nodes["kind"].get)
    links = links[(kinds["node"] == "terminal") == (kinds["to"] == "terminal")]
    return Scene(nodes, tracks[tracks["node"].isin(nodes.index)], distant, links)


def _distant_servers(nodes: pd.DataFrame) -> dict[str, np.ndarray]:
    positions = nodes[["x_m", "y_m"]].astype(float)
    is_remote = (nodes["kind"] == "server") & ~nodes.index.isin(nodes["serving"])
    near = positions[~is_remote]
    reach_m = _FARTHEST_SPANS * (near.max() - near.min()).max()
    offsets = positions[is_remote] - (near.max() + near.min()) / 2
    return {
        str(name): offset.to_numpy()
        for name, offset in offsets.iterrows()
        if 0 < reach_m < math.hypot(*offset)
    }


def map_charts(folder: ResultFolder) -> Iterator[Chart]:
    yield from _local_charts(folder)
    yield from world_charts(folder)


def _local_charts(folder: ResultFolder) -> Iterator[Chart]:
    lineup = folder.lineup_in(folder.tracks)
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
    if max(high - low) > _WIDEST_M and folder.path.joinpath("places.parquet").exists():
        return  # The world map shows it.
    scale = Scale("", "km", 1e-3) if max(high - low) >= 4000 else Scale("", "m")
    columns = 2 if len(scenes) == 4 else min(len(scenes), 3)
    rows = math.ceil(len(scenes) / columns)
    shape = (high - low)[1] / (high - low)[0]
    width_in = (2.9, 3.2, 2.1)[columns - 1]
    figure, grid = new_figure(
        rows,
        columns,
        height_in=0.45 + rows * (width_in * min(shape, 1.2) + 0.25) + 0.15 * (columns > 1),
        sharex=True,
        sharey=True,
    )
    for spare in grid[len(scenes) :]:
        spare.remove()
    handles: dict[str, Artist] = {}
    for index, (axes, (names, scene)) in enumerate(zip(grid, scenes, strict=False)):
        handles |= _draw_scene(axes, scene, scale.factor)
        _name_hosts(axes, scene, scale.factor, (low, high), width_in)
        if folder.area_m:
            width, height = np.array(folder.area_m) * scale.factor
            axes.add_patch(Rectangle((0, 0), width, height, color="#f4f4f4", zorder=0))
        xlim, ylim = np.column_stack([low, high]) * scale.factor
        axes.set(xlim=xlim, ylim=ylim, xlabel=f"East ({scale.unit})")
        axes.set_ylabel(f"North ({scale.unit})" if index % columns == 0 else "")
        axes.grid(False)
        if scene.distant:
            axes.text(0.02, 0.012, scene.off_the_map, transform=axes.transAxes, **_SMALL)
        if len(scenes) > 1:
            title = f"{lineup.title}: {listed(names)}" if lineup.title else ", ".join(names)
            axes.set_title(shorten(title, 100 // columns))
    legend_above(figure, handles)
    figure.lay_out()  # Now, because the layout misjudges the margins of panels with a fixed shape.
    for axes in figure.axes:
        axes.set_aspect("equal")
    caption = f"The network at the start of the first replication{lineup.where}."
    if "terminal" in handles:
        caption += " A terminal has the colour of the node that serves it first, or is grey if none"
        caption += " does."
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
        height = f" at {scene.shared_altitude}" if kind == "uav" and scene.shared_altitude else ""
        symbol = Line2D([], [], color=FAINT, marker=marker, ls="none", ms=5)
        handles[_KIND_NAMES[str(kind)] + height] = symbol
    handles |= _draw_tracks(axes, scene, factor) or _draw_association(axes, nodes)
    if len(scene.links):
        ends = np.stack([nodes.loc[scene.links[end], ["x", "y"]] for end in ("node", "to")], axis=1)
        axes.add_collection(LineCollection(list(ends), colors=INK, lw=0.6, linestyles=":"))
        handles["link in use"] = Line2D([], [], color=INK, lw=0.6, linestyle=":")
    covering = nodes.assign(radius=nodes["range_m"].astype(float) * factor).dropna(subset="radius")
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


def _name_hosts(
    axes: Axes, scene: Scene, factor: float, view: tuple[np.ndarray, np.ndarray], width_in: float
) -> None:
    """Label each UAV and server on the side where the label hides least and stays in view."""
    hosts = scene.nodes[scene.nodes["kind"] != "terminal"]
    if len(hosts) > MOST_NAMED:
        return
    low, high = view
    metres_per_in = max(high - low) / width_in
    drawn = [scene.nodes, scene.tracks[scene.tracks["node"].isin(scene.moving)].iloc[::3]]
    taken = np.concatenate([table[["x_m", "y_m"]].to_numpy(float) for table in drawn])
    if not scene.moving:
        links = _uplinks(scene.nodes, ["x_m", "y_m"])[:200]  # More leave no clear side anyway.
        along = np.linspace(links[:, 0], links[:, 1], 100)
        taken = np.vstack([taken, along.reshape(-1, 2)])
    for name, host in hosts.iterrows():
        text = shorten(str(name), 18)
        if host["kind"] == "uav" and not scene.shared_altitude:
            text += f", {host['z_m']:.0f} m"
        here = host[["x_m", "y_m"]].to_numpy(float)
        half = np.array([0.022 * len(text), 0.05]) * metres_per_in
        centres = here + np.array(list(_SIDES)) * (half + 0.07 * metres_per_in)
        hidden = (np.abs(taken - centres[:, None]) < half).all(axis=2).sum(axis=1)
        outside = ((centres - half < low) | (centres + half > high)).any(axis=1)
        best = int(np.argmin(hidden + len(taken) * outside))
        (east, north), (ha, va) = list(_SIDES.items())[best]
        label = axes.annotate(
            text, tuple(here * factor), (5 * east, 5 * north), textcoords="offset points"
        )
        label.set(
            ha=ha, va=va, bbox={"color": "white", "alpha": 0.6, "pad": 0.3, "lw": 0}, **_SMALL
        )
        taken = np.vstack([taken, centres[best] + np.outer([-0.8, 0, 0.8], [half[0], 0])])


def _uplinks(nodes: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """For each terminal that is served, its position and its server's."""
    served = nodes[nodes["serving"].isin(nodes.index)]
    return np.stack([served[columns], nodes.loc[served["serving"], columns]], axis=1).astype(float)


def _draw_association(axes: Axes, nodes: pd.DataFrame) -> dict[str, Artist]:
    served = nodes[nodes["serving"].isin(nodes.index)]
    if served.empty:
        return {}
    links = list(_uplinks(nodes, ["x", "y"]))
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
            colors=list(moving["color"].mask(on_ground, "#b4b4b4")),
            linewidths=np.where(on_ground, 0.4, 1.0 if len(moving) < 100 else 0.5),
        )
    )
    return {"track": Line2D([], [], color=FAINT)}
