"""Rebuild a paper's figures and tables from real runs, and check its claims."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path

from sim.arguments import positive
from sim.command import run_command

STUDIES = {
    "a3c-ppo": "sim.papers.a3c_ppo.study:reproduce",
    "d3pg-light": "sim.papers.d3pg_light.study:reproduce",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sagsim reproduce", description=__doc__)
    parser.add_argument("paper", type=lambda text: text.lower().replace("_", "-"), choices=STUDIES)
    parser.add_argument(
        "--quick", action="store_true", help="barely train: a check that it runs, not of the claims"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="a new folder, or one to resume in (default: results/PAPER or results/PAPER-quick)",
    )
    parser.add_argument(
        "--workers", type=positive, metavar="N", help="processes to use (default: one per core)"
    )
    arguments = parser.parse_args(argv)
    return run_command(lambda: _reproduce(arguments))


def _reproduce(given: argparse.Namespace) -> None:
    from sim.experiment.storage.folder import LOCK, exclusively
    from sim.papers.claims import print_claims, write_claims
    from sim.papers.jobs import RUNS, open_study
    from sim.training.algorithm import require_torch

    require_torch()
    name = given.paper + "-quick" * given.quick
    out = (given.out or Path("results", name)).expanduser()
    open_study(out, name)
    try:
        with exclusively(out, out / RUNS / LOCK):
            claims = pkgutil.resolve_name(STUDIES[given.paper])(out, given.quick, given.workers)
            write_claims(out / "claims.csv", claims)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("Finished runs are kept: the same command goes on from here.")
        raise
    print_claims(claims)
    if given.quick:
        print("\n--quick barely trains, so these verdicts say nothing about the paper.")
    print(f"\nResults: {out}")


if __name__ == "__main__":
    sys.exit(main())
