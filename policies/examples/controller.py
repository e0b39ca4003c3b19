"""Acts once a slot. Use it with `policies: {controller: sprint}` and `sets: [frequency]`."""

import sim


@sim.register("controller")
def sprint(view, *, easy: float = 0.5):
    """Run each terminal at the share `easy` of its top frequency, until tasks wait there."""
    return {
        "frequency": [
            terminal.max_frequency_hz * (1.0 if terminal.processor.queue_length else easy)
            for terminal in view.terminals
        ]
    }
