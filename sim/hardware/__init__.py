"""Per-layer latency profiles: the format, bundled data, replay, measuring and importing."""
