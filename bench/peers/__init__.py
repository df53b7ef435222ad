"""Pinion beside other tools that do the same jobs."""
