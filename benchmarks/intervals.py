"""How often the intervals of five runs cover the truth, how wide they are, and false marks.

Each study draws its runs from a pool of simulated ones, and the truth is the value of the whole
pool. "Plain" is the t interval of each run's own value, with no allowance for several policies.
"""

import numpy as np

import sim
from sim.experiment.analysis.comparisons import Entry, contest
from sim.experiment.analysis.histogram import histogram_of
from sim.experiment.analysis.pooling import PointPool, Pool
from sim.experiment.analysis.statistics import interval
from sim.experiment.running.jobs import outcome_of
from sim.world.world import World

STUDIES, RUNS = 2000, 5
RATES = (0.3, 0.6, 0.9, 0.97, 0.98, 0.993, 0.998, 0.9995)
LATENCIES = ("latency_mean_s", "latency_p50_s", "latency_p95_s", "latency_p99_s")
POLICIES = 10


def queue(arrivals, service="10 ms", **task):
    return {
        "duration": "10 s",
        "radio": {"channel": {"type": "fixed", "rate": "100 Mbit/s"}},
        "uavs": {"relay": {"count": 1}},
        "terminals": {"camera": {"count": 1, "arrivals": arrivals}},
        "tasks": {"job": {"server_time": service, **task}},
    }


def poisson(per_s):
    return {"type": "poisson", "rate": f"{per_s}/s"}


MAIN = {"sweep": None, "policies.scheduler": "fcfs", "terminals.camera.arrivals.p": 0.25}
BURSTS = {"type": "mmpp", "rates": ["5/s", "150/s"], "dwell": ["20 s", "2 s"]}
# Each with the size of its pool, and whether its deadline is varied.
SYSTEMS = {
    "M/M/1, load 0.5": (queue(poisson(50), {"exponential": "10 ms"}), {}, 2000, True),
    "M/D/1, load 0.7": (queue(poisson(70)), {}, 2000, True),
    "M/D/1, load 0.9": (queue(poisson(90)), {}, 2000, True),
    "sagsin_3uav, no drops": ("sagsin_3uav", MAIN | {"on_late": "finish"}, 200, True),
    "sagsin_3uav": ("sagsin_3uav", MAIN, 200, False),
    "Bursts": (queue(BURSTS, deadline="100 ms"), {}, 2000, False),
}


@sim.register("scheduler", "lottery")
class Lottery:
    def __init__(self, rng, seed: int = 0):
        self.rng = np.random.default_rng([seed, rng.integers(2**32)])

    def __call__(self, waiting, now_s):
        return waiting[self.rng.integers(len(waiting))]


def simulated(scenario, changes, count):
    """Each run's outcome and its latencies."""
    settings = sim.load(scenario, changes).point(0).settings
    for replication in range(count):
        run = World(settings, replication).run()
        yield outcome_of(run, settings, replication), run.tasks["latency_s"].to_numpy()


def estimates(runs, metrics):
    pool = Pool(len(runs), percentiles=len(metrics) > 1)
    pool.is_random = True
    for replication, run in enumerate(runs):
        pool.add(replication, *run)
    return pool.estimates(metrics)


def study(name, runs, metrics):
    """Print a row for each metric. `runs` holds each run's metrics and histogram."""
    rng = np.random.default_rng(1)
    draws = [rng.choice(len(runs), RUNS, replace=False) for _ in range(STUDIES)]
    found = np.array([estimates([runs[at] for at in draw], metrics) for draw in draws])
    for at, (metric, (truth, *_)) in enumerate(zip(metrics, estimates(runs, metrics), strict=True)):
        _, low, high = found[:, at].T
        values = np.array([own[metric] for own, _ in runs])
        mean, half = np.array([interval(values[draw]) for draw in draws]).T
        print(
            f"{name:22}{metric:16}{truth:9.4f}"
            f"{np.mean((low <= truth) & (truth <= high)):9.1%}{np.median(high - low):9.4f}"
            f"{np.mean(abs(mean - truth) <= half):9.1%}{2 * np.median(half):9.4f}",
            flush=True,
        )


def coverage():
    print(f"{'':38}    truth  covered    width    plain    width")
    for name, (scenario, changes, count, varied) in SYSTEMS.items():
        outcomes, latencies = zip(*simulated(scenario, changes, count), strict=True)
        runs = [(outcome.metrics, outcome.detail.latencies) for outcome in outcomes]
        study(name, runs, LATENCIES if varied else ("completion_rate", *LATENCIES))
        # A deadline changes nothing in a queue that is served in order and drops no task.
        for deadline_s in np.quantile(np.concatenate(latencies), RATES) if varied else ():
            met = [
                {"tasks": len(s), "completion_rate": np.mean(s <= deadline_s)} for s in latencies
            ]
            study(name, [(own, histogram_of(np.empty(0))) for own in met], ["completion_rate"])


def false_marks():
    scenario = queue(poisson(90), deadline="100 ms") | {"duration": "3 s", "on_late": "drop"}
    choices = [{"policies.scheduler": {"name": "lottery", "seed": n}} for n in range(POLICIES)]
    outcomes = [[one for one, _ in simulated(scenario, choice, 200)] for choice in choices]

    def entry(point, draw, metric):
        pool = PointPool(RUNS, percentiles=metric == "latency_p95_s")
        for replication, at in enumerate(draw):
            pool.take(replication, outcomes[point][at])
        return Entry(point, pool.sample(metric), pool.not_finished(), pool.loss_pays(metric))

    print(f"\n{'Equal policies':22}{'':16}   marked    plain")
    for metric in ("completion_rate", "latency_mean_s", "latency_p95_s"):
        values = np.array([[one.metrics[metric] for one in own] for own in outcomes])
        higher = metric == "completion_rate"
        for count in (2, 5, POLICIES):
            rng, marked, plain = np.random.default_rng(count), 0, 0
            for _ in range(STUDIES):
                draw = rng.choice(values.shape[1], RUNS, replace=False)
                points = rng.choice(POLICIES, count, replace=False)
                rows = contest([entry(point, draw, metric) for point in points], higher)
                marked += any(row["beyond_noise"] for *_, row in rows)
                merits = values[points][:, draw] * (1 if higher else -1)
                leads = map(interval, merits[merits.mean(axis=1).argmax()] - merits)
                plain += any(lead > half for lead, half in leads)
            print(
                f"{count:<22}{metric:16}{marked / STUDIES:9.1%}{plain / STUDIES:9.1%}", flush=True
            )


if __name__ == "__main__":
    coverage()
    false_marks()
