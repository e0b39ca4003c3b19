"""Simulate a scenario and compare its policies."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence

from sim.arguments import add_running_arguments, add_scenario_arguments
from sim.command import figure_helper, run_command


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sagsim run", description=__doc__)
    add_scenario_arguments(parser)
    add_running_arguments(parser)
    parser.add_argument("--resume", action="store_true", help="finish the interrupted run in --out")
    arguments = parser.parse_args(argv)
    # Python's last search for cycles takes 0.3 s, and matters only if a plugin left a file open.
    if not arguments.plugin:
        atexit.register(gc.freeze)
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

    with figure_helper(1 if arguments.no_report else arguments.workers) as helper:
        from sim.report.standings import print_standings

        print_standings(results.folder)
        print(f"\nResults: {out}", flush=True)
        if not arguments.no_report:
            from sim.report.build import build_report

            print(f"Report:  {out / build_report(results.folder, helper=helper).name}")


if __name__ == "__main__":
    sys.exit(main())
