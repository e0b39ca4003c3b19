"""Simulate a scenario and compare its policies."""

import argparse
import sys
from collections.abc import Sequence

from sim.arguments import add_running_arguments, add_scenario_arguments
from sim.command import run_command


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sagsim run", description=__doc__)
    add_scenario_arguments(parser)
    add_running_arguments(parser)
    parser.add_argument("--resume", action="store_true", help="finish the interrupted run in --out")
    arguments = parser.parse_args(argv)
    return run_command(lambda: _run(arguments))


def _run(arguments: argparse.Namespace) -> None:
    from sim.scenario.loading import load

    scenario = load(arguments.scenario, arguments.set)

    from sim.experiment.api import simulate
    from sim.experiment.storage.folder import new_folder

    out = arguments.out or new_folder(scenario.name)
    results = simulate(
        scenario,
        out=arguments.out if arguments.resume else out,
        workers=arguments.workers,
        plugins=arguments.plugin,
        resume=arguments.resume,
        cluster=arguments.cluster,
    )

    from sim.report.standings import print_standings

    print_standings(results.folder)
    print(f"\nResults: {out}", flush=True)
    if not arguments.no_report:
        from sim.report.build import build_report

        print(f"Report:  {out / build_report(results.folder).name}")


if __name__ == "__main__":
    sys.exit(main())
