"""Benchmarks; docs/benchmarks.md gives their method and results."""
