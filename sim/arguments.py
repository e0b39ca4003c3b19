"""Command-line options that several commands share."""

import argparse
from pathlib import Path


def add_scenario_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a scenario file, or the name of a bundled scenario")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="PATH=VALUE",
        help="change a key of the scenario, such as duration=60s (repeatable)",
    )
    add_plugin_argument(parser)


def add_plugin_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a Python file that registers policies or metrics (repeatable)",
    )


def add_running_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="a new or empty folder (default: under results/)"
    )
    parser.add_argument(
        "--workers", type=positive, metavar="N", help="processes to use (default: one per core)"
    )
    parser.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="run on the Dask scheduler at this address, or start one with `local`",
    )
    parser.add_argument("--no-report", action="store_true", help="write tables but draw nothing")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, got {text!r}")
    return int(text)
