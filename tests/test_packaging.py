"""The wheel holds everything, and runs from another folder."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_whole_and_runs_without_torch(tmp_path):
    source, site, elsewhere = (tmp_path / name for name in ("source", "site", "elsewhere"))
    for folder in ("sim", "scenarios"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    files = [path.relative_to(source) for path in source.rglob("*") if path.is_file()]
    shutil.copytree(ROOT / "policies/trained", source / "policies/trained")
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    uncompiled = os.environ | {"SAGSIM_PURE": "1"}  # `make wheel` tries the compiled one.
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=source, check=True, capture_output=True, env=uncompiled)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    places = [path if path.parts[0] == "sim" else "sim" / path for path in files]
    assert [path for path in places if not (site / path).exists()] == []

    elsewhere.mkdir()
    for module in ("policies", "torch"):
        (elsewhere / f"{module}.py").write_text("raise SystemExit('must not be imported')")
    command = [sys.executable, "-m", "sim.run", "a3c_ppo", "--no-report", "--workers", "1"]
    command += ["--set", "duration=1.1 s", "--set", "replications=1", "--out", "out"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    subprocess.run(command, cwd=elsewhere, env=environment, check=True)
    assert (elsewhere / "out/summary.csv").exists()
