"""The scenarios and trained weights that ship with the simulator."""

import os
from pathlib import Path

from sim.inputs.errors import InputError, nearest, unknown
from sim.inputs.text import missing_file


def _shipped(installed: str, in_checkout: str) -> Path:
    package = Path(__file__).resolve().parents[1]
    return package / installed if (package / installed).is_dir() else package.parent / in_checkout


def folder() -> Path:
    return _shipped("scenarios", "scenarios")


def weights_folder() -> Path:
    return _shipped("policies/learned/trained", "policies/trained")


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.yaml"))


def locate(source: str | Path) -> Path:
    """The file that `source` names: the user's own if there is one, else a bundled one."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's raises for an unknown user.
    for own in (str(path), f"{path}.yaml"):
        if os.path.exists(own) and not os.path.isdir(own):  # noqa: PTH110, PTH112 - never raise.
            return Path(own)
    if path.parent not in (Path(), Path("scenarios")):
        raise InputError(missing_file(path))
    name = path.name.removesuffix(".yaml")
    if name.casefold() in names():
        return folder() / f"{name.casefold()}.yaml"
    own_names = [file.name for file in path.parent.glob("*.y*ml")]
    if nearest(path.name, own_names) and not nearest(name, names()):
        raise InputError(missing_file(path))
    raise InputError(f"no such file, and {unknown('bundled scenario', name, names())}", file=path)
