"""Benchmarks; docs/figures.md gives their method and results."""
