"""Redraw the figures and report.html of a result folder, without simulating."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from sim.command import figure_helper, run_command


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sagsim plot", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that a run wrote")
    parser.add_argument(
        "--at",
        action="append",
        default=[],
        metavar="PATH=VALUE",
        help="the swept value for figures that show only one, such as the latency distribution "
        "(default: the middle of the sweep); may be repeated",
    )
    arguments = parser.parse_args(argv)
    return run_command(lambda: _plot(arguments.folder, arguments.at))


def _plot(folder: Path, at: Sequence[str]) -> None:
    from sim.report.manifest import read_manifest

    read_manifest(folder)  # A wrong folder is refused before the slow imports.

    with figure_helper() as helper:
        from sim.report.build import build_report

        print(f"Figures: {folder / 'figures'}\nReport:  {build_report(folder, at, helper)}")


if __name__ == "__main__":
    sys.exit(main())
