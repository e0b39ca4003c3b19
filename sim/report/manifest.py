"""The part of a result folder's manifest that the report reads. Light, so errors come quickly."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from sim.inputs.errors import InputError, dotted

NEWEST_FORMAT = 2


class Axis(BaseModel):
    """One swept setting."""

    name: str
    labels: list[float] | list[str] = Field(min_length=1)
    texts: list[str]
    unit: str | None = None
    is_policy: bool = False
    middle: int = 0

    @model_validator(mode="after")
    def _name_as_the_tables_do(self) -> Self:
        if not self.is_numeric:
            self.texts = [str(label) for label in self.labels]
        if len(self.texts) != len(self.labels):
            raise ValueError("labels and texts differ in number")
        if self.middle not in range(len(self)):
            raise ValueError("middle is not the place of a label")
        return self

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.labels[0], str)

    def __len__(self) -> int:
        return len(self.labels)


class Manifest(BaseModel):
    """What was run."""

    name: str
    description: str | None = None
    metric: str
    higher_is_better: bool
    replications: int
    axes: list[Axis]
    profiles: list[dict[str, Any]] = []
    packages: dict[str, str] = {}
    duration_s: float
    warmup_s: float = 0
    area_m: tuple[float, float] | None = None


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    if not path.is_file():
        raise InputError(_why_no_results(folder), file=folder)
    try:
        data = json.loads(path.read_bytes())
        version = data["format_version"]
        if version > NEWEST_FORMAT:
            raise InputError(
                f"these results are in format {version}, and this sagsim reads up to "
                f"{NEWEST_FORMAT}; upgrade sagsim to open them",
                file=path,
            )
        return Manifest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, f"{dotted(first['loc'])}: {first['msg']}") from None
    except (KeyError, TypeError):
        raise damaged(path, "it has no format_version") from None
    except (OSError, ValueError) as error:
        raise damaged(path, str(error)) from None


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"this file is damaged or was not written by sagsim ({cause})", file=path)


def _why_no_results(folder: Path) -> str:
    if not folder.exists():
        return "no such folder"
    if not folder.is_dir():
        return "this is a file; give the result folder that a run wrote"
    if (folder / "unfinished").is_dir():
        return (
            f"this run was interrupted; finish it by running it again with --out {folder} --resume"
        )
    if inside := sorted(folder.glob("*/manifest.json")):
        return f"this folder holds no results itself; did you mean {inside[-1].parent}?"
    return "this is not a result folder: it has no manifest.json"
