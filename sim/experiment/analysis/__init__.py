"""From records to metrics, intervals and comparisons."""
