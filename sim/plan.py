"""Find the largest load, or the least resource, at which each policy meets a target."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.arguments import add_running_arguments, add_scenario_arguments
from sim.command import run_command

if TYPE_CHECKING:
    from sim.experiment.planning import Plan


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sagsim plan", description=__doc__)
    parser.add_argument(
        "--vary", required=True, metavar="PATH", help="the key, such as terminals.camera.count"
    )
    parser.add_argument(
        "--between", required=True, nargs=2, metavar=("A", "B"), help="such as 1 40, or 5MHz 40MHz"
    )
    parser.add_argument(
        "--target", required=True, help="for the scenario's metric, such as 0.99 or 50ms"
    )
    parser.add_argument(
        "--precision",
        metavar="STEP",
        help="the step between values (default: 1 for whole numbers, else up to 1%% of the range)",
    )
    parser.add_argument(
        "--max-replications",
        type=int,
        default=80,
        metavar="N",
        help="the most runs to spend on one value (default: %(default)s)",
    )
    add_scenario_arguments(parser)
    add_running_arguments(parser)
    arguments = parser.parse_args(argv)
    return run_command(lambda: _plan(arguments))


def _plan(arguments: argparse.Namespace) -> None:
    from sim.experiment.storage.folder import make_empty, new_folder, require_empty
    from sim.scenario.loading import load

    scenario = load(arguments.scenario, arguments.set)
    if arguments.out:
        require_empty(arguments.out)

    from sim.experiment.planning import plan

    found = plan(
        scenario,
        arguments.vary,
        arguments.between,
        arguments.target,
        precision=arguments.precision,
        max_replications=arguments.max_replications,
        workers=arguments.workers,
        plugins=arguments.plugin,
        cluster=arguments.cluster,
    )
    _print(found)
    out = arguments.out or new_folder(scenario.name, prefix="plan_")
    make_empty(out)
    found.write(out)
    if not arguments.no_report:
        _draw(found, out)
    print(f"\nResults: {out}")


def _print(found: Plan) -> None:
    from sim.experiment.capacity.grid import with_unit
    from sim.report.labels import in_sentence, metric_scale

    scale = metric_scale(found.metric, [found.target])
    bound = "at least" if found.higher_is_better else "at most"
    goal = with_unit(found.target * scale.factor, scale.unit)
    print(f"Target: {in_sentence(scale.name)} of {bound} {goal}, varying {found.varied}\n")
    answers: list[Any] = found.answers.to_dict("records")
    width = max(len(answer["policy"]) for answer in answers)
    for answer in answers:
        first, *remarks = _verdict(found, answer)
        print(f"{answer['policy']:{width}}  {first}")
        for remark in remarks:
            print(f"{'':{width}}  {remark}")
    runs, grid_runs = found.answers["runs"].sum(), found.answers["grid_runs"].sum()
    print(f"\n{runs:,} runs, where a grid of the same precision takes {grid_runs:,}.")


def _verdict(found: Plan, answer: Mapping[str, Any]) -> list[str]:
    from sim.experiment.capacity.grid import with_unit
    from sim.report.labels import listed, metric_scale

    def shown(value: float) -> str:
        return with_unit(value, found.grid.unit)

    probes = found.probes[found.probes["point"] == answer["point"]]
    scale = metric_scale(found.metric, [found.target, *probes["mean"]])
    span = f"from {shown(found.grid.low)} to {shown(found.grid.high)}"

    def measured(row: Any) -> str:
        return scale.bounded(row["mean"], row["mean_low"], row["mean_high"], with_unit=True)

    def extreme(best: bool) -> str:
        rising = [best, best != found.higher_is_better]
        ordered = probes.sort_values(["too_many_lost", "mean"], ascending=rising)
        return f"{measured(ordered.iloc[0])} at {shown(ordered['value'].iloc[0])}"

    shed = probes["drop_rate"] + probes["lost_rate"] + probes["unfinished_rate"]

    def unfinished(probe: Any) -> str:
        share = metric_scale("drop_rate", []).quantity(shed[probe])
        return f"At {shown(probes['value'][probe])}, {share} of tasks do not finish"

    def caveats(met: Any) -> Iterator[str]:
        """What would make meeting the target at these values misleading."""
        if shed[met.index].any() and found.metric != "completion_rate":
            yield f"{unfinished(shed[met.index].idxmax())}."
        if overloaded := [shown(value) for value in met["value"][met["overloaded"] >= 0.5]]:
            yield f"The system is overloaded at {listed(overloaded)}."

    match answer["status"]:
        case "found":
            largest = answer["value"] == answer["low"]
            limit = f"{'up to' if largest else 'at least'} {shown(answer['value'])}"
            crossing = f"the limit lies between {answer['low']:.12g} and {shown(answer['high'])}"
            lines = [f"{limit}, giving {measured(answer)}; {crossing}"]
            if answer["noise_limited"]:
                lines.append("Noise sets this interval: raise --max-replications or the duration.")
            lines += caveats(probes[probes["value"] == answer["value"]])
        case "always":
            lines = [f"meets the target {span}, at worst with {extreme(False)}; widen --between"]
            lines += caveats(probes)
        case "never":
            lines = [f"cannot meet the target {span}; the best is {extreme(True)}"]
        case "unclear":
            close = listed([shown(v) for v in probes["value"][probes["verdict"] == "unclear"]])
            lines = [f"no clear crossing {span}: within noise of the target at {close}"]
        case _:
            met = probes[probes["verdict"] == "meets"]
            only = f"it meets the target only at {listed([shown(v) for v in met['value']])}"
            return [f"not monotonic: of the values tried, {only}", *caveats(met)]
    if probes["too_many_lost"].any():
        least = unfinished(shed[probes["too_many_lost"]].idxmin())
        lines.append(f"{least}: too many to meet the target, whatever the others achieve.")
    if not answer["monotonic"]:
        lines.append("The response is not monotonic, so values that were not tried may differ.")
    return lines


def _draw(found: Plan, out: Path) -> None:
    from sim.report.charts.plan import plan_figure
    from sim.report.charts.style import save

    unit = found.grid.unit
    figure = plan_figure(
        found.probes,
        found.answers,
        varied=found.varied,
        unit=f"1{unit}" if unit.startswith("/") else unit,
        metric=found.metric,
        target=found.target,
    )
    save(figure, out / "plan")


if __name__ == "__main__":
    sys.exit(main())
