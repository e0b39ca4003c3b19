"""sagsim: edge computing over UAVs and space-air-ground-sea networks."""

__version__ = "0.1.0"
