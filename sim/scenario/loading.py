"""From a file, a bundled name or a dict to a Scenario whose every sweep point is valid."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim.inputs.document import Document, plain, read_yaml
from sim.inputs.errors import InputError, KeyPath, KeyProblem, dotted, shown
from sim.inputs.model import FILE_PARAMETERS, Model, checked
from sim.scenario import bundled
from sim.scenario.editing import NAMED_SECTIONS, common_steps, is_within, split, steps_present
from sim.scenario.overrides import OVERRIDE, Overrides, overridden, read_overrides
from sim.scenario.schema import Settings
from sim.scenario.sweep import Axis, Label, read_axes

FILE_KEYS = (*FILE_PARAMETERS, "profiles", "positions")
"""The keys under which a scenario names files."""

_Chosen = list[tuple[Axis, int]]


@dataclass(frozen=True)
class Point:
    """One combination of the sweep's values."""

    index: int
    labels: dict[str, Label]
    data: dict[str, Any]
    """Plain data without the sweep. Points share parts of it, so copy it before changing it."""
    settings: Settings


class Scenario:
    """A validated scenario. Its points are made on demand; the last axis varies fastest."""

    def __init__(
        self,
        name: str,
        folder: Path,
        data: dict[str, Any],
        document: Document | None,
        overrides: list[tuple[KeyPath, Any]],
    ) -> None:
        self.name = name
        self.folder = folder
        self.data = self._unedited = data
        self.axes: list[Axis] = []
        self._document = document
        self._overrides: list[tuple[KeyPath, Any]] = []
        self._files: dict[str, Path] = {}
        self._read_axes()
        for path, value in overrides:
            self._overrides.append((path, value))
            try:
                self.data = overridden(self.data, self.axes, path, value)
            except KeyProblem as problem:
                raise InputError(problem.cause, file=OVERRIDE, key=dotted(path)) from None
            self._read_axes()
        self._base_data = {key: value for key, value in self.data.items() if key != "sweep"}
        self._groups: dict[str, dict[str, Model]] = {}
        self.base = self._validated_base()
        self._remember_groups()
        self._validate_points()

    def _read_axes(self) -> None:
        try:
            self.axes = read_axes(self.data.get("sweep"), list(Settings.model_fields))
        except KeyProblem as problem:
            raise self._error(problem.path, problem.path, problem.cause) from None

    def _validated_base(self) -> Settings:
        """The settings without the sweep, which may supply keys that they lack."""
        try:
            return self._validated([])[1]
        except InputError:
            lacking = [
                (axis, 0)
                for axis in self.axes
                if axis.merges or steps_present(self._base_data, axis.path) < len(axis.path)
            ]
            if not lacking:
                raise
        return self._validated(lacking)[1]

    def _remember_groups(self) -> None:
        """A group that the sweep leaves alone is validated once: it may list 10,000 positions."""
        for section in NAMED_SECTIONS:
            for name in self._base_data.get(section) or ():
                swept = (section, name)
                if all(
                    common_steps(axis.path, swept) < min(len(axis.path), 2) for axis in self.axes
                ):
                    self._groups.setdefault(section, {})[name] = getattr(self.base, section)[name]

    def _validate_points(self) -> None:
        # Each value alone first, so that a bad one is found at once wherever it is in the product.
        alone: set[int] = set()
        stride = 1
        for axis in reversed(self.axes):
            alone.update(range(0, stride * len(axis.values), stride))
            stride *= len(axis.values)
        for index in sorted(range(len(self)), key=lambda index: index not in alone):
            self.point(index)

    def _validated(self, chosen: _Chosen) -> tuple[dict[str, Any], Settings]:
        data = self._base_data
        for axis, index in _outermost_first(chosen):
            try:
                data = axis.applied(data, index)
            except KeyProblem as problem:
                place = ("sweep", axis.key)
                raise self._error(place, place, problem.cause) from None
        ready = dict(data)
        for section, groups in self._groups.items():
            ready[section] = data[section] | groups
        try:
            return data, checked(Settings, ready, self.folder, self._files)
        except KeyProblem as problem:
            raise self._blame(chosen, problem.path, problem.cause) from None

    def __len__(self) -> int:
        return math.prod(len(axis.values) for axis in self.axes)

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r}: {len(self)} point{'s' * (len(self) != 1)}>"

    def _chosen(self, index: int) -> _Chosen:
        if not 0 <= index < len(self):
            raise IndexError(f"point {index} of a sweep of {len(self)}")
        chosen = []
        for axis in reversed(self.axes):
            index, place = divmod(index, len(axis.values))
            chosen.append((axis, place))
        return chosen[::-1]

    def point(self, index: int) -> Point:
        chosen = self._chosen(index)
        data, settings = self._validated(chosen) if chosen else (self._base_data, self.base)
        return Point(index, {axis.name: axis.labels[at] for axis, at in chosen}, data, settings)

    def points(self) -> Iterator[Point]:
        return map(self.point, range(len(self)))

    @property
    def files(self) -> list[Path]:
        """Every input file of the base and of every point."""
        return list(dict.fromkeys(self._files.values()))

    def with_overrides(self, overrides: Overrides) -> "Scenario":
        """This scenario with more settings changed, as by `load`."""
        changes = [*self._overrides, *read_overrides(overrides)]
        return Scenario(self.name, self.folder, self._unedited, self._document, changes)

    def blame(self, point: Point | None, key_path: KeyPath, cause: str) -> InputError:
        """An error about a key of a point (or of the base), at the line that gave its value."""
        return self._blame(self._chosen(point.index) if point else [], tuple(key_path), cause)

    def _blame(self, chosen: _Chosen, key_path: KeyPath, cause: str) -> InputError:
        innermost_first = _outermost_first(chosen)[::-1]
        in_base = steps_present(self._base_data, key_path)
        for axis, index in innermost_first:
            rest = key_path[len(axis.path) :]
            in_value = (
                steps_present(axis.values[index], rest) if is_within(key_path, axis.path) else 0
            )
            is_new = in_base < len(key_path)
            if axis.sets(index, key_path) or (is_new and in_value):
                return self._error(
                    (*axis.place(index), *rest), ("sweep", *key_path), cause, key_path
                )
            if is_new and is_within(axis.path, key_path):  # The axis's own path is misspelt.
                return self._error(("sweep", axis.key), ("sweep", axis.key), cause)
        if not chosen:
            return self._error(key_path, key_path, cause)
        # The value clashes with another key. The likeliest is the nearest that has left its first.
        axis, index = max(
            innermost_first, key=lambda it: (it[1] > 0, common_steps(it[0].path, key_path))
        )
        setting = ", ".join(f"{axis.name} is {axis.texts[index]}" for axis, index in chosen)
        place = axis.place(index) if index or is_within(axis.path, key_path) else key_path
        return self._error(place, key_path, f"{cause} (in the sweep, where {setting})")

    def _error(
        self, place: KeyPath, key: KeyPath, cause: str, setting: KeyPath | None = None
    ) -> InputError:
        """An error about `key` at `place` in the file, unless an override wrote that setting."""
        steps = split(dotted(key))
        is_new = steps_present(self._unedited, place) < len(place)
        for path, _ in self._overrides:
            for target in (steps, setting or steps):
                if target and (is_within(target, path) or (is_new and is_within(path, target))):
                    return InputError(cause, file=OVERRIDE, key=dotted(target))
        document = self._document
        file, line = (document.path, document.line(place)) if document else (None, None)
        return InputError(cause, file=file, line=line, key=dotted(key) or None)

    def relocated(self, files: Mapping[Path, str], point: Point | None = None) -> dict[str, Any]:
        """A copy of the data, or of one point's, that names `files` by their new paths."""
        moved = {typed: files[path] for typed, path in self._files.items() if path in files}
        result: dict[str, Any] = _renamed(point.data if point else self._base_data, "", moved)
        if point or not self.axes:
            return result
        result["sweep"] = {}
        for axis in self.axes:
            values = _renamed(axis.values, str(split(axis.key)[-1]), moved)
            labelled = axis.merges or (values != axis.values and isinstance(values[0], str))
            # A file's label stays its name as first typed.
            result["sweep"][axis.key] = (
                dict(zip(axis.texts, values, strict=True)) if labelled else values
            )
        return result


def _outermost_first(chosen: _Chosen) -> _Chosen:
    """So that an axis over a policy's parameter is not undone by one over the policy."""
    return sorted(chosen, key=lambda choice: len(choice[0].path))


def _renamed(value: Any, key: str, moved: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _renamed(item, name, moved) for name, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, key, moved) for item in value]
    return moved.get(value, value) if key.casefold() in FILE_KEYS else value


def load(
    source: str | Path | Mapping[str, Any], overrides: Overrides = (), *, folder: Path | None = None
) -> Scenario:
    """Load a scenario from a path, a bundled name or a dict, or raise InputError.

    `overrides` are `path=value` texts or a mapping of paths to values. Setting a swept path fixes
    it and drops that axis. Relative paths start from `folder`: by default the file's, or for a
    dict the working folder.
    """
    if isinstance(source, Mapping):
        name, path, document, data = "scenario", None, None, plain(source)
    else:
        path = bundled.locate(source)
        document = read_yaml(path)
        name, data = path.stem, document.data
    if not isinstance(data, dict):
        cause = f"expected a mapping of keys such as duration and terminals, got {shown(data)}"
        raise InputError("is empty" if data is None else cause, file=path)
    data = {"sweep" if key.casefold() == "sweep" else key: value for key, value in data.items()}
    folder = Path(folder or (path.parent if path else ".")).absolute()
    return Scenario(name, folder, data, document, read_overrides(overrides))
