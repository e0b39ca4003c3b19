"""Shares a band. Use it with `policies: {allocator: by_queue}`."""

import sim


@sim.register("allocator")
def by_queue(cell):
    """Each sender's share is in proportion to the tasks at its uplink."""
    tasks = {link: 1 + link.terminal.uplink.queue_length for link in cell.senders}
    total = sum(tasks.values())
    return {link: count / total for link, count in tasks.items()}
