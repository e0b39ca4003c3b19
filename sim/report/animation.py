"""The data behind the page's animation of a network that moves or fails."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.report.charts.energy import battery_percent
from sim.report.charts.network import Scene, bounds, read_scene
from sim.report.folder import ResultFolder
from sim.report.sweep import evenly

MOST_SCENES = 6
MOST_TERMINALS = 300
MOST_OTHERS = 150
# Positions are whole steps across the view: finer than a pixel, and short to write.
VIEW_STEPS = 2000


def animation(folder: ResultFolder) -> dict[str, Any] | None:
    """What the page's script needs, or None if nothing in the network changes."""
    if folder.tracks is None:
        return None
    lineup = folder.lineup_in(folder.tracks)
    points = list(lineup.points.items())[:MOST_SCENES]
    scenes = {name: read_scene(folder, point) for name, point in points}
    if not any(scene.moving or not scene.tracks["up"].all() for scene in scenes.values()):
        return None
    for name, point in points:
        tracks = scenes[name].tracks
        with_levels = tracks.assign(battery=battery_percent(folder, point, tracks))
        scenes[name] = replace(scenes[name], tracks=with_levels)
    low, high = bounds(list(scenes.values()), folder.area_m)
    step_m = max(high - low) / VIEW_STEPS
    caption = (
        f"The first replication{lineup.where}. {next(iter(scenes.values())).off_the_map}".strip()
    )
    if max((scene.nodes["kind"] == "terminal").sum() for scene in scenes.values()) > MOST_TERMINALS:
        caption += f" Only {MOST_TERMINALS} of the terminals are drawn."
    prefix = f"{lineup.title}: " if lineup.title else ""
    return {
        "caption": caption,
        "size": np.rint((high - low) / step_m).tolist(),
        "step_m": step_m,
        "scenes": [
            {"name": prefix + name, **_frames(scene, low, step_m)} for name, scene in scenes.items()
        ],
    }


def _frames(scene: Scene, corner: np.ndarray, step_m: float) -> dict[str, Any]:
    is_terminal = scene.nodes["kind"] == "terminal"
    names = [
        *evenly(list(scene.nodes.index[is_terminal]), MOST_TERMINALS),
        *evenly(list(scene.nodes.index[~is_terminal]), MOST_OTHERS),
    ]
    nodes, times_s = scene.nodes.loc[names], np.unique(scene.tracks["time_s"])
    tracks = scene.tracks[scene.tracks["node"].isin(names)]
    tracks = tracks.assign(
        x=(tracks["x_m"] - corner[0]) / step_m,
        y=(tracks["y_m"] - corner[1]) / step_m,
        serving=pd.Index(names).get_indexer(tracks["serving"]),
    )

    def series(column: str) -> list[list[int]]:
        """For each node its values over time, -1 for none, and just one if it never changes."""
        table = tracks.pivot(index="node", columns="time_s", values=column).reindex(names)
        values = table.astype(float).fillna(-1).round().to_numpy(int)
        return [row[: 1 if (row == row[0]).all() else None].tolist() for row in values]

    return {
        "times_s": times_s.tolist(),
        "names": names,
        "kinds": list(nodes["kind"]),
        "colors": list(nodes["color"]),
        "ranges": (nodes["range_m"].astype(float) / step_m).fillna(0).round().tolist(),
        **{column: series(column) for column in ("x", "y", "serving", "up", "battery")},
    }
