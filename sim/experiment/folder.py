"""The result folder: claiming it, resuming in it, and writing to it atomically.

While a sweep runs, its finished replications are in `unfinished/`. `manifest.json` is written
last, so a folder that has one is complete.
"""

import json
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from sim.inputs.errors import InputError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
UNFINISHED = "unfinished"
_STARTED = "started.json"


class Scratch:
    """A temporary folder that is removed with this object, or when Python exits."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="sagsim-"))
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def new_folder(name: str, prefix: str = "") -> Path:
    """`results/<name>/<time>`, numbered if another run took that second. Nothing is created."""
    stem = prefix + datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folders = (Path("results", name, f"{stem}_{n}" if n > 1 else stem) for n in count(1))
    return next(folder for folder in folders if not folder.exists())


def require_empty(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, and results need a folder", file=folder)
    if folder.exists() and any(folder.iterdir()):
        advice = "choose another"
        if (folder / UNFINISHED).is_dir():
            advice += ", or finish the run in it with --resume"
        raise InputError(f"the folder is not empty and is never overwritten; {advice}", file=folder)


def make_empty(folder: Path) -> None:
    with _writing(folder):
        require_empty(folder)
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write results here: {error.strerror}", file=folder) from None


def claim(folder: Path, fingerprint: Mapping[str, str]) -> list[Path]:
    """Start a sweep in an empty folder. Returns the folders that had to be made, deepest first."""
    with _writing(folder):
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        make_empty(folder)
        (folder / UNFINISHED).mkdir()  # Of two runs that race, only one gets past this.
    started = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint}
    write_json(folder / UNFINISHED / _STARTED, started)
    return made


def reclaim(folder: Path, fingerprint: Mapping[str, str]) -> bool:
    """Whether `folder` holds a run to resume. Refuses one that was started from anything else."""
    records = (folder / MANIFEST, folder / UNFINISHED / _STARTED)
    record = next((path for path in records if path.is_file()), None)
    if record is None:
        return False
    before = read_record(record).get("fingerprint", {})
    changed = [
        part for part in {**before, **fingerprint} if before.get(part) != fingerprint.get(part)
    ]
    if changed:
        raise InputError(
            f"cannot resume, because this changed since the run began: {', '.join(changed)}",
            file=folder,
        )
    return True


def read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        version = int(record["format_version"])
    except (ValueError, KeyError, TypeError):
        raise InputError("this file is damaged, or sagsim did not write it", file=path) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"has format {version}; this sagsim reads up to {FORMAT_VERSION}, so upgrade",
            file=path,
        )
    return record


def write_json(path: Path, content: object) -> None:
    with atomically(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def atomically(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """A draft to write to, beside `path` or in `drafts`. It becomes `path` only once complete."""
    draft = (drafts or path.parent) / f"{uuid.uuid4().hex}.draft"
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
