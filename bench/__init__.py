"""The parts of scripts/benchmark (in peers) and scripts/time-at-scale (in scale), and what both use."""
