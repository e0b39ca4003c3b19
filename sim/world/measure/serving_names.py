"""Which columns and metrics of serving a scenario has. Checking it must not import Arrow."""

from sim.scenario.schema.settings import Settings


def column_names(settings: Settings) -> list[str]:
    """Those that its table of tasks has beyond the usual ones."""
    classes, ways = settings.tasks.values(), list(settings.ways())
    used = {
        "variant": any(task.variants for task in classes),
        "accuracy": any(task.has_accuracy for task in classes),
        "cache_hit": any(way.needs for way in ways),
        "cuts": any(way.across for way in ways),
    }
    return [name for name in used if used[name]]


def metric_names(settings: Settings) -> list[str]:
    of_column = {"accuracy": "accuracy_on_time", "cache_hit": "hit_rate"}
    return [of_column[name] for name in column_names(settings) if name in of_column]
