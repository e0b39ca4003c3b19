"""Small scenarios round a user's file, loaded as the commands load them."""

import sim
from sim.world.world import World

EVERY_4_S = {"type": "periodic", "interval": "4 s"}


def scenario(folder, files, **given):
    """One UAV and one camera on a fixed link, unless `given` says otherwise."""
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    data = {
        "duration": "10 s",
        "radio": {"channel": given.pop("channel", {"type": "fixed", "rate": "100 Mbit/s"})},
        "uavs": {"relay": given.pop("uav", {"count": 1})},
        "terminals": {"cam": {"count": 1, "arrivals": given.pop("arrivals", EVERY_4_S)}},
        "tasks": {"job": given.pop("task", {"upload": "1 Mbit", "server_time": "1 ms"})},
    }
    return sim.load(data | given, folder=folder)


def tasks(folder, files, **given):
    return World(scenario(folder, files, **given).base).run().tasks.to_pandas()
